"""The command runs as it would without prefixlint, and all its threads and processes are recorded."""

import fcntl
import json
import os
import signal
import stat
import subprocess
import sys
import termios

import pytest

from tests.record.running import ASK, KEY, PREFIXLINT, environment, run


def test_input_output_arguments_and_exit_status_pass_through(server, tmp_path):
    source = ASK + "ask(); print(sys.stdin.read(), sys.argv[1:]); sys.exit(7)"
    recording = run(server, tmp_path, sys.executable, "-c", source, "--offline", "-h", stdin="typed")
    assert (recording.status, recording.stdout) == (7, "typed ['--offline', '-h']\n")
    assert "Recorded 1 request in" in recording.stderr


def test_a_request_arrives_as_it_does_with_no_recorder(record, server, tmp_path):
    record("ask(api_key='secret')")
    subprocess.run([sys.executable, "app.py"], cwd=tmp_path, env=environment(server, tmp_path), check=True)
    recorded, plain = server.seen
    assert recorded == plain


@pytest.mark.parametrize(("sent", "status"), [(signal.SIGTERM, 143), (signal.SIGINT, 9)])
def test_a_signal_reaches_the_command_and_the_summary_still_follows(server, tmp_path, sent, status):
    source = "import signal; signal.signal(2, lambda *_: sys.exit(9)); ask(); print(flush=True); input()"
    with subprocess.Popen(
        [*PREFIXLINT, "record", sys.executable, "-c", ASK + source],
        cwd=tmp_path,
        env=environment(server, tmp_path),
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
        **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE),
    ) as process:
        process.stdout.readline()
        process.send_signal(sent)
        assert process.wait(60) == status
        assert b"Recorded 1 request" in process.stderr.read()


def test_ctrl_c_at_a_terminal_reaches_the_command_once(server, tmp_path):
    source = (
        "import signal, time; signal.signal(2, lambda *_: print('interrupted'))\n"
        "signal.pthread_sigmask(signal.SIG_BLOCK, [2]); print(flush=True); signal.sigwait([2])\n"
        "signal.pthread_sigmask(signal.SIG_UNBLOCK, [2]); time.sleep(0.5); print('ended')"
    )
    keyboard, terminal = os.openpty()
    with subprocess.Popen(
        [*PREFIXLINT, "record", sys.executable, "-c", source],
        cwd=tmp_path,
        env=environment(server, tmp_path),
        stdin=terminal,
        stdout=subprocess.PIPE,
        start_new_session=True,
        preexec_fn=lambda: (fcntl.ioctl(0, termios.TIOCSCTTY), signal.signal(signal.SIGINT, signal.SIG_DFL)),
    ) as process:
        process.stdout.readline()
        os.write(keyboard, b"\x03")
        assert (process.stdout.read(), process.wait()) == (b"ended\n", 0)
    os.close(keyboard)
    os.close(terminal)


def test_pytest_is_recorded(server, tmp_path):
    (tmp_path / "test_app.py").write_text(ASK + "def test_it():\n    ask()")
    recording = run(server, tmp_path, sys.executable, "-m", "pytest", "-W", "error", options=["--offline"])
    assert (recording.status, server.seen) == (0, [])
    assert [frame["function"] for frame in recording.records[0]["stack"]][:2] == ["ask", "test_it"]


def test_each_run_gets_a_private_log_that_git_ignores(server, tmp_path):
    subprocess.run(["git", "init", "-q"], cwd=tmp_path, check=True)
    for source in ("ask()", "ask()", ""):
        command = [*PREFIXLINT, "record", "--", sys.executable, "-c", ASK + source]
        subprocess.run(command, cwd=tmp_path, env=environment(server, tmp_path), check=True, umask=0)
    logs = list(tmp_path.glob(".prefixlint/records/*.jsonl"))
    assert [stat.S_IMODE(log.stat().st_mode) for log in logs] == [0o600, 0o600]
    assert subprocess.check_output(["git", "status", "--porcelain"], cwd=tmp_path) == b""


def test_an_existing_file_is_not_replaced(server, tmp_path):
    (tmp_path / "kept").write_text("mine")
    recording = run(server, tmp_path, "true", options=["--output", "kept"])
    assert (recording.status, (tmp_path / "kept").read_text()) == (2, "mine")


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        (["./absent"], 127, "command not found"),
        (["true"], 0, "nothing was recorded: no Python process loaded the recorder"),
        ([sys.executable, "-c", "1/0"], 1, "ended with status 1 before it sent a request"),
        ([sys.executable, "-c", "pass"], 0, "sent no request to a model"),
    ],
)
def test_it_says_why_nothing_was_recorded(server, tmp_path, command, status, message):
    recording = run(server, tmp_path, *command)
    assert recording.status == status and message in recording.stderr


def test_another_environment_keeps_its_sitecustomize_and_its_path(server, tmp_path):
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", tmp_path / "venv"], check=True)
    (tmp_path / "own").mkdir()
    (tmp_path / "own/sitecustomize.py").write_text("MARK = 'own'")
    source = ASK + "ask(); import sitecustomize; print(sitecustomize.MARK, sys.path)"
    command = [tmp_path / "venv/bin/python", "-c", source]
    plain = subprocess.check_output(
        command, cwd=tmp_path, env=environment(server, tmp_path, PYTHONPATH="own")
    )
    recording = run(server, tmp_path, *command, PYTHONPATH="own")
    assert (recording.stdout, recording.questions) == (plain.decode(), ["Hi"])


def test_threads_and_child_processes_write_whole_lines(record):
    recording = record(
        """
        import multiprocessing, subprocess, threading
        def work(name):
            for _ in range(3):
                ask(name + " " + "x" * 100_000)
        if __name__ == "__main__":
            os.environ["PYTHONPATH"] = "elsewhere"
            context = multiprocessing.get_context
            workers = [context(m).Process(target=work, args=[m]) for m in ("fork", "spawn")]
            workers += [threading.Thread(target=work, args=["thread"]) for _ in range(2)]
            for each in workers:
                each.start()
            subprocess.run([sys.executable, "-c", "import app; app.work('bare')"], env={"MOCK_URL": URL})
            for each in workers:
                each.join()
        """
    )
    names = sorted(each.split()[0] for each in recording.questions)
    assert names == sorted(["bare", "fork", "spawn", "thread", "thread"] * 3)


def test_the_stack_goes_on_through_tasks_and_threads(record, tmp_path):
    recording = record(
        """
        import asyncio, threading
        async def library():
            await asyncio.to_thread(ask)
        async def caller():
            await asyncio.gather(library())
        def in_thread():
            asyncio.run(caller())
        (thread := threading.Thread(target=in_thread)).start(), thread.join()
        """
    )
    (stack,) = [each["stack"] for each in recording.records]
    assert [frame["function"] for frame in stack] == ["ask", "library", "caller", "in_thread", "<module>"]
    assert stack[-1] == {
        "file": str(tmp_path / "app.py"),
        "line": ASK.count("\n") + 9,
        "function": "<module>",
    }


def test_a_chain_of_tasks_hands_on_a_bounded_stack(record):
    source = """
        import asyncio
        async def step(left):
            await asyncio.create_task(step(left - 1)) if left else ask()
        asyncio.run(step(300))
        """
    assert [len(each["stack"]) for each in record(source).records] == [100]


def test_failures_are_marked_and_a_stream_that_is_dropped_is_logged_once(record):
    recording = record(
        """
        import contextlib, socket
        with contextlib.suppress(OSError):
            ask("busy", "/busy/v1/chat/completions")
        body = {"model": "m", "stream": True, "messages": [{"content": "dropped"}]}
        stream = urlopen(Request(URL + "/v1/chat/completions", json.dumps(body).encode()))
        if not os.fork():
            sys.exit()
        os.wait()
        with socket.socket() as deaf, contextlib.suppress(OSError):
            deaf.bind(("127.0.0.1", 0))
            URL = "http://127.0.0.1:%d" % deaf.getsockname()[1]
            ask("unreachable")
        """
    )
    outcomes = [(each.get("status"), each.get("failed")) for each in recording.records]
    assert sorted(zip(recording.questions, outcomes, strict=True)) == [
        ("busy", (429, True)),
        ("dropped", (200, None)),
        ("unreachable", (None, True)),
    ]


@pytest.mark.parametrize(
    ("fault", "activity"),
    [
        ("import _prefixlint_recorder.endpoints as broken; broken.by_path = None", "reading a request"),
        ("os.remove('log.jsonl')", "writing a record"),
        ("URL += '/garbled'", "reading a reply"),
    ],
)
def test_a_fault_in_the_recorder_never_breaks_the_program(record, server, fault, activity):
    recording = record(f"{fault}; assert ask()")
    assert (recording.status, len(server.seen)) == (0, 1)
    assert f"in {activity}" in recording.stderr


def test_no_credential_reaches_the_log(record):
    login = {"type": "object", "properties": {"password": {"type": "string"}}}
    kept = {
        "prompt_cache_key": "shop",
        "max_tokens": 5,
        "functions": [{"name": "login", "parameters": login}],
    }
    secrets = {
        "mcp_servers": [{"url": "https://mcp.example/s/SECRET/mcp", "authorization_token": "SECRET"}],
        "tools": [
            {
                "server_url": "https://mcp.example/SECRET",
                "authorization": "SECRET",
                "headers": {"X": "SECRET"},
            },
            {"container": {"network_policy": {"domain_secrets": [{"name": "N", "value": "SECRET"}]}}},
        ],
        "data_sources": [{"parameters": {"authentication": {"type": "api_key", "key": "SECRET"}}}],
        "extra_headers": {"X-Key": "SECRET"},
        "aws_secret_access_key": "SECRET",
        "user": KEY,
    }
    text = "See postgres://me:SECRET@db/x and https://files.example/a.png?v=2&X-Amz-Signature=SECRET now"
    body = {"model": "m", "messages": [{"role": "user", "content": text}], **kept, **secrets}
    recording = record(
        f"""
        import requests
        url = URL.replace("//", "//me:SECRET@") + "/SECRET/v1/chat/completions?key=SECRET"
        headers = {{"x-api-key": {KEY!r}, "Cookie": "SECRET"}}
        requests.post(url, json={body!r}, headers=headers)
        ask("", tools=[{{"type": "mcp_server", "url": "https://mcp.example/SECRET"}}])
        requests.post(url, data={json.dumps({"messages": body["messages"]}).replace("/", chr(92) + "/")!r})
        """
    )
    assert "SECRET" not in recording.text + recording.stderr and KEY not in recording.text
    assert kept.items() <= recording.records[0]["request"].items()
    clean = (
        "See postgres://[redacted]@db/x and https://files.example/a.png?v=2&X-Amz-Signature=[redacted] now"
    )
    assert recording.questions == [clean, "", clean]
