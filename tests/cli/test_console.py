"""The process as a shell sees it."""

import os
import shlex
import signal
import subprocess
import sys

import pytest

from prefixlint.cli import console
from tests.cli.workspace import BROKEN

COMMAND = [sys.executable, "-m", "prefixlint"]
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals, pipes and terminals")


def test_an_internal_error_is_one_line_unless_debugging(workspace, monkeypatch):
    monkeypatch.setattr("prefixlint.runner.analysis.analyse", lambda *_, **__: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        workspace.run("check")
    monkeypatch.delenv("PREFIXLINT_DEBUG")
    assert "ZeroDivisionError" in workspace.error("check")


def test_a_console_that_is_not_utf_8(workspace):
    workspace.write({"提示.py": BROKEN.replace("It is", "现在 é")})
    environment = os.environ | {"PYTHONIOENCODING": "cp1252"}
    text = subprocess.run([*COMMAND, "check"], env=environment, capture_output=True)
    assert (text.returncode, text.stderr) == (1, b"")
    assert r"\u73b0\u5728 é" in text.stdout.decode("cp1252")
    markdown = subprocess.run([*COMMAND, "check", "--format=markdown"], env=environment, capture_output=True)
    assert "提示" in markdown.stdout.decode()


@posix_only
@pytest.mark.parametrize("arguments", [["rule"], ["check", "--help"], ["--help"]])
def test_a_closed_pipe_ends_quietly(workspace, arguments):
    reader, writer = os.pipe()
    os.close(reader)
    done = subprocess.run([*COMMAND, *arguments], stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (done.returncode, done.stderr) == (141, b"")


@posix_only
@pytest.mark.parametrize("ending", [">&-", "2>&- >>log", "--output /dev/stdout >>log"])
def test_a_redirection_keeps_the_status_and_the_log(workspace, ending):
    workspace.write({"app.py": BROKEN, "log": "earlier\n"})
    done = subprocess.run(f"{shlex.join(COMMAND)} check {ending}", shell=True, capture_output=True)
    assert (done.returncode, done.stderr) == (1, b"")
    assert (workspace.root / "log").read_text().startswith("earlier\n" + "error[" * ("log" in ending))


ENDLESS = """
import signal
import prefixlint.runner.analysis
from prefixlint.cli import main

def analyse(*_, **__):
    print("started", flush=True)
    while True:
        pass

signal.signal(signal.SIGINT, signal.default_int_handler)
prefixlint.runner.analysis.analyse = analyse
main()
"""


@posix_only
def test_ctrl_c_ends_the_analysis_and_leaves_nothing_behind(workspace, tmp_path):
    workspace.commit({"out.txt": "old"})
    (scratch := tmp_path / "scratch").mkdir()
    command = [sys.executable, "-c", ENDLESS, "check", "--base", "main", "--output", "out.txt"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with subprocess.Popen(command, env=os.environ | {"TMPDIR": str(scratch)}, **pipes) as process:
        try:
            assert process.stdout.readline() == b"started\n"
            process.send_signal(signal.SIGINT)
            assert (process.communicate(timeout=60), process.returncode) == ((b"", b""), 130)
        finally:
            process.kill()
    assert list(scratch.iterdir()) == []
    assert (workspace.root / "out.txt").read_text() == "old"


@posix_only
@pytest.mark.parametrize(("no_colour", "coloured"), [("", True), ("1", False)])
def test_colour_follows_the_terminal_and_no_color(workspace, no_colour, coloured):
    controller, terminal = os.openpty()
    environment = os.environ | {"NO_COLOR": no_colour, "TERM": "xterm"}
    subprocess.run([*COMMAND, "check"], stdout=terminal, env=environment, check=True)
    assert (b"\x1b[" in os.read(controller, 1000)) == coloured
    os.close(controller)
    os.close(terminal)


@pytest.mark.parametrize(
    ("terminal", "seconds", "expected"),
    [
        (True, console.QUIET_SECONDS - 1, ""),
        (True, console.QUIET_SECONDS, f"\rRebuilding prompts: 1 of 2\r{' ' * 26}\r"),
        (False, console.LOG_SECONDS - 1, ""),
        (False, console.LOG_SECONDS, "Rebuilding prompts: 1 of 2\n"),
    ],
)
def test_only_a_long_run_shows_progress(monkeypatch, capsys, terminal, seconds, expected):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys.stderr, "isatty", lambda: terminal)
    monkeypatch.setattr(console, "monotonic", lambda: 0)
    with console.progress_meter() as progress:
        monkeypatch.setattr(console, "monotonic", lambda: seconds)
        progress(1, 2)
        progress(2, 2)
    assert capsys.readouterr() == ("", expected)


@posix_only
@pytest.mark.parametrize("unbuffered", ["", "1"])
def test_a_report_that_is_cut_short_is_an_error(workspace, tmp_path, unbuffered):
    import resource

    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1_000, 1_000))

    environment = os.environ | {
        "PYTHONUNBUFFERED": unbuffered,
        "PYTHONDONTWRITEBYTECODE": "1",
        "PREFIXLINT_DEBUG": "",
    }
    command = [*COMMAND, "check", "--no-cache", "--format", "sarif"]
    with open(tmp_path / "out", "w") as file:
        done = subprocess.run(command, stdout=file, stderr=subprocess.PIPE, env=environment, preexec_fn=limit)
    assert (done.returncode, done.stderr) == (2, b"error: File too large\n")
