"""--offline. The mock server stands for the provider, and must see nothing."""

import shutil
import sys

import pytest

from prefixlint.record.recorder.output import output
from prefixlint.record.recorder.schemas import instance
from tests.record.running import ASK, run
from tests.record.server import Server


def test_a_request_that_cannot_be_read_or_answered_is_held_back_too(record, server):
    recording = record(
        """
        import gzip, urllib3
        body = json.dumps({"model": "m", "messages": []}).encode()
        def post(path, body, **headers):
            headers = {"Content-Type": "application/json", **headers}
            print(urllib3.request("POST", URL + path, body=body, headers=headers).status, end=" ")
        post("/v1/chat/completions", b"{broken")
        post("/v1/chat/completions", iter([body]))
        post("/v1/messages", gzip.compress(body), **{"Content-Encoding": "gzip"})
        post("/v1/messages", b"\\x01", **{"Content-Encoding": "new"})
        post("/v1/messages", body[:-1])
        post("/our/gateway", body)
        post("/our/gateway", iter([body]))
        post("/v1/audio/transcriptions", b"RIFF")
        post("/v1/chat/completions", json.dumps({"model": "m", "tools": 7}).encode())
        print(urllib3.request("GET", URL + "/v1/realtime", headers={"Upgrade": "websocket"}).status)
        """,
        "--offline",
    )
    assert server.seen == []
    assert recording.stdout.split() == ["200"] * 3 + ["400"] * 7
    assert "no canned reply for 7 requests to 127.0.0.1" in recording.stderr


def test_a_fault_in_the_recorder_stops_the_request(record, server):
    source = "import _prefixlint_recorder.endpoints as broken; broken.by_path = None; ask()"
    recording = record(source, "--offline")
    assert (recording.status, server.seen) == (1, [])


def test_a_client_that_cannot_be_patched_cannot_be_imported(record, tmp_path):
    (tmp_path / "httpx.py").write_text("")
    assert "cannot hold back the requests of this httpx" in record("import httpx", "--offline").stderr
    recording = record("import httpx")
    assert recording.status == 0 and "the recorder failed 1 time in patching httpx" in recording.stderr


def test_other_requests_are_sent_and_through_the_programs_own_proxy(record, server):
    with Server() as proxy:
        source = """
            urlopen(Request(URL + "/v1/messages", b'{"to": "+100", "text": "Your parcel is here"}')).read()
            ask()
            """
        recording = record(source, "--offline", http_proxy=proxy.url)
    assert [path for path, _, _ in proxy.seen] == [f"{server.url}/v1/messages"]
    assert recording.questions == ["Hi"]


def test_nothing_goes_to_a_providers_host_whatever_the_client(record, server, tmp_path):
    (tmp_path / ".prefixlint.yaml").write_text("extend-rules: [own]\n")
    (tmp_path / "own/providers").mkdir(parents=True)
    (tmp_path / "own/providers/vllm.yaml").write_text("hosts: [localhost]\n")
    recording = record(
        """
        import socket, ssl, urllib3
        print(urllib3.request("POST", URL.replace("127.0.0.1", "localhost") + "/v9/new", body="x").status)
        try:
            socket.create_connection(("localhost", URL.rpartition(":")[2]))
        except ConnectionRefusedError:
            print("refused")
        ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT).wrap_socket(socket.socket(), server_hostname="localhost")
        """,
        "--offline",
    )
    assert (recording.stdout, server.seen) == ("400\nrefused\n", [])
    assert "allows no connection to localhost" in recording.stderr


def test_an_unknown_client_cannot_send_a_prompt_to_a_gateway(record, server):
    recording = record(
        r"""
        import asyncio, socket, httpcore
        address = ("127.0.0.1", int(URL.rpartition(":")[2]))
        prompt = json.dumps({"model": "m", "messages": [{"role": "user", "content": "secret"}]}).encode()
        def head(path, fields=b"Content-Length: %d" % len(prompt), method=b"POST"):
            return b"%s %s HTTP/1.1\r\nHost: 127.0.0.1\r\n%s\r\n\r\n" % (method, path, fields)
        def raw(*writes):
            # A listener of the program's own shows exactly which bytes got out.
            with socket.create_server(("127.0.0.1", 0)) as listener:
                with socket.create_connection(listener.getsockname()) as client:
                    for data in writes:
                        try:
                            client.sendall(data)
                        except ConnectionRefusedError:
                            pass
                with listener.accept()[0] as peer:
                    print(b"secret" in peer.makefile("rb").read(), end=" ")
        raw(head(b"/v1/chat/completions"), prompt)
        raw(head(b"/gateway") + prompt)
        raw(head(b"/gateway"), prompt[:20], prompt[20:])
        raw(head(b"/gateway", b"Transfer-Encoding: chunked"), b"%x\r\n%s\r\n" % (len(prompt), prompt))
        raw(head(b"/v1/realtime", b"Upgrade: websocket", b"GET"), b"secret")
        raw(head(b"/notes"), prompt.replace(b"model", b"title"))
        async def streams():
            reader, writer = await asyncio.open_connection(*address)
            writer.writelines([head(b"/v1/messages"), prompt])
            await reader.read()
        def core():
            httpcore.request("POST", URL + "/v1/chat/completions", content=prompt)
        for send in (core, lambda: asyncio.run(streams())):
            try:
                send()
            except (OSError, httpcore.NetworkError, httpcore.RemoteProtocolError):
                print("failed", end=" ")
        """,
        "--offline",
    )
    assert recording.stdout.split() == ["False"] * 5 + ["True", "failed", "failed"], recording.stderr
    assert server.seen == []


def test_an_unknown_client_cannot_send_a_prompt_over_tls(record):
    source = r"""
        import ssl
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        connection = context.wrap_bio(ssl.MemoryBIO(), ssl.MemoryBIO(), server_hostname="gateway.invalid")
        connection.write(b"POST /v1/chat/completions HTTP/1.1\r\nHost: gateway.invalid:8443\r\n\r\n")
        """
    stderr = record(source, "--offline").stderr
    assert "allows no request to a model at gateway.invalid" in stderr
    assert "1 request to gateway.invalid" in stderr and "those that --offline refused" in stderr


def test_http2_is_not_offered_and_a_client_that_insists_sends_nothing(record):
    source = r"""
        import contextlib, socket, ssl
        context = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
        context.set_alpn_protocols(["h2", "http/1.1"])
        hello = ssl.MemoryBIO()
        with contextlib.suppress(ssl.SSLWantReadError):
            context.wrap_bio(ssl.MemoryBIO(), hello, server_hostname="gateway.invalid").do_handshake()
        print(b"\x00\x09\x08http/1.1" in hello.read())  # The whole list is 9 bytes long.
        with socket.create_server(("127.0.0.1", 0)) as listener:
            with socket.create_connection(listener.getsockname()) as client:
                for data in (b"PRI * HTTP/2.0\r\n\r\nSM\r\n\r\n", b"\0\0\6\0\1\0\0\0\1secret"):
                    with contextlib.suppress(ConnectionRefusedError):
                        client.sendall(data)
            print(listener.accept()[0].recv(99))
        """
    recording = record(source, "--offline")
    assert recording.stdout == "True\nb''\n"
    assert "to an HTTP/2 server" in recording.stderr


def test_a_process_that_the_recorder_cannot_enter_is_refused_whatever_its_environment(
    record, server, tmp_path
):
    (tmp_path / "child.py").write_text(ASK + "ask()")
    source = """
        import subprocess
        subprocess.run([sys.executable, "-I", "child.py"], env={"MOCK_URL": URL})
        os.system(f"{sys.executable} -I child.py")
        os.environ["no_proxy"] = "*"
        os.system(f"{sys.executable} -I child.py")
        os.environ["http_proxy"] = URL
        os.environ.clear()
        os.environ["MOCK_URL"] = URL
        os.system(f"{sys.executable} -I child.py")
        """
    recording = record(source, "--offline", no_proxy="127.0.0.1")
    assert server.seen == []
    assert "refused 4 connections from code that cannot be recorded" in recording.stderr


_JAVA = """
class Ask {
    public static void main(String[] words) throws Exception {
        var connection = java.net.URI.create(words[0]).toURL().openConnection();
        connection.setDoOutput(true);
        connection.getOutputStream().write("{}".getBytes());
        connection.getInputStream();
    }
}
"""


@pytest.mark.parametrize(
    "client",
    [
        ["curl", "-d", "{}"],
        ["node", "-e", "fetch(process.argv[1], {method: 'POST', body: '{}'})"],
        ["java", "Ask.java"],
    ],
    ids=lambda client: client[0],
)
def test_another_language_reaches_a_gateway_only_if_it_is_allowed(server, tmp_path, client):
    if not shutil.which("javac" if client[0] == "java" else client[0]):
        pytest.skip(f"needs {client[0]}")
    (tmp_path / "Ask.java").write_text(_JAVA)
    command = [*client, f"{server.url}/v1/chat/completions"]
    refused = run(server, tmp_path, *command, options=["--offline"])
    assert server.seen == [] and "from code that cannot be recorded" in refused.stderr
    run(server, tmp_path, *command, options=["--offline", "--allow", "db.invalid", "--allow", "127.0.0.1"])
    assert len(server.seen) == 1


@pytest.mark.parametrize("options", [["--allow", "localhost"], ["--offline", "--allow", "localhost:6334"]])
def test_a_wrong_allow_is_an_error(record, options):
    recording = record("print('ran')", *options)
    assert (recording.status, recording.stdout) == (2, "") and "--allow" in recording.stderr


@pytest.mark.parametrize(
    "start",
    [[sys.executable, "-W", "error", "-uI"], ["env", "PYTHONPATH=.", sys.executable], ["bin/docker", "run"]],
)
def test_a_command_that_keeps_the_recorder_out_is_not_run(server, tmp_path, start):
    recording = run(server, tmp_path, *start, "-c", ASK + "ask()", options=["--offline"])
    assert (recording.status, server.seen) == (2, [])


@pytest.mark.parametrize("caught", ["Exception", "BaseException"])
def test_the_cap_ends_a_loop_that_would_never_stop(record, caught):
    source = f"""
        print("started")
        while True:
            try:
                ask()
            except {caught}:
                pass
        """
    recording = record(source, "--offline", "--max-requests", "5")
    assert (recording.status, len(recording.records), recording.stdout) == (124, 5, "started\n")
    assert "ended the command after 5 requests" in recording.stderr


def test_the_cap_counts_all_processes_and_ends_the_one_that_restarts_them(server, tmp_path):
    (tmp_path / "app.py").write_text(ASK + "ask(); ask()")
    loop = f"while :; do {sys.executable} app.py || sleep 1; done"
    recording = run(server, tmp_path, "sh", "-c", loop, options=["--offline", "--max-requests", "3"])
    assert (recording.status, len(recording.records)) == (124, 3)


def test_a_tests_own_mock_and_application_still_answer(record):
    recording = record(
        """
        import httpx
        def application(environ, start):
            ask("from the application")
            start("200 OK", [])
            return [b"own"]
        mock = httpx.MockTransport(lambda request: httpx.Response(200, json={"usage": {"prompt_tokens": 9}}))
        for transport in (httpx.WSGITransport(application), mock):
            body = {"model": "m", "messages": [{"role": "user", "content": "from the test"}]}
            print(httpx.Client(transport=transport).post(URL + "/v1/chat/completions", json=body).text)
        """,
        "--offline",
    )
    assert recording.stdout == 'own\n{"usage":{"prompt_tokens":9}}\n'
    assert recording.questions == ["from the application", "from the test"]
    assert all(each["canned"] and "usage" not in each for each in recording.records)


@pytest.mark.parametrize(
    ("names", "choice", "called"),
    [
        (["delete_file"], "auto", None),
        (["delete_output", "finalize_payment"], "required", None),
        (["delete_file", "final_result"], "required", "final_result"),
        (["delete_file", "judge"], {"type": "function", "function": {"name": "judge"}}, "judge"),
    ],
)
def test_a_tool_is_called_only_if_the_request_leaves_no_choice(names, choice, called):
    tools = [{"type": "function", "function": {"name": name}} for name in names]
    assert output({"tools": tools, "tool_choice": choice}, 1).tool == called


def test_a_canned_value_fits_its_schema():
    from jsonschema import validate

    fields = {
        "tags": {"type": "array", "minItems": 2, "items": {"enum": ["a", "b"]}},
        "score": {"type": "integer", "exclusiveMinimum": 3},
        "share": {"type": "number", "exclusiveMinimum": 0, "exclusiveMaximum": 1},
        "debt": {"type": "number", "maximum": -2.5},
        "name": {"type": "string", "minLength": 9},
        "next": {"anyOf": [{"$ref": "#"}, {"type": "null"}]},
        "place": {"$ref": "#/$defs/place"},
    }
    schema = {"properties": fields, "required": list(fields), "$defs": {"place": {"type": "boolean"}}}
    validate(instance(schema), schema)
    assert instance({"$ref": "#"}) is None


def test_ollama_gets_a_reply_in_its_own_form(record, server):
    source = """
        print(json.loads(ask(path="/api/chat", stream=True))["message"]["content"])
        schema = {"properties": {"n": {"const": 1}}}
        print(json.loads(ask(path="/api/chat", format=schema))["message"]["content"])
        """
    recording = record(source, "--offline")
    assert (recording.stdout, server.seen) == ('This is canned reply 1 from prefixlint.\n{"n": 1}\n', [])


def test_a_prompt_never_goes_out_whole_however_the_writes_are_cut(record):
    source = r"""
        import random
        from _prefixlint_recorder.clients.sockets import _write
        class Connection:
            sent = b""
            def send(self, data):
                taken = chance.randint(1, len(data))
                self.sent += data[:taken]
                return taken
        chance = random.Random(0)
        for key in [b"model", b"title"] * 90:
            body = b'{"%s": "m", "messages": [{"content": "%s"}]}' % (key, b"}" * chance.randrange(60))
            request = b"POST /gateway HTTP/1.1\r\nContent-Length: %d\r\n\r\n%s" % (len(body), body)
            connection = Connection()
            connection.sent = request[:30]
            _write(lambda *_: None, connection, connection.sent)
            try:
                while rest := request[len(connection.sent) :]:
                    _write(Connection.send, connection, rest[: chance.randint(1, 80)])
            except ConnectionRefusedError:
                pass
            assert (connection.sent == request) == (key == b"title")
        """
    recording = record(source, "--offline")
    assert recording.status == 0, recording.stderr
