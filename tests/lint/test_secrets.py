import pytest

from prefixlint.findings.secrets import masked
from prefixlint.report import FORMATS
from tests.cli.workspace import BROKEN, CLEAN

KEY = "sk-" + "proj-MADEUPFORTHISTEST"


@pytest.mark.parametrize(
    ("line", "secret"),
    [
        ('OpenAI("sk-@")', "proj-madeupmadeupmadeupmadeup"),
        ('Client(api_key="@", timeout=3)', "plainword"),
        ("Client(apiKey='@')", "plainword"),
        ('API_KEY: str = "@"', "plainword"),
        ('chat(api_key=SecretStr("@"))', "plainword"),
        ('os.getenv("OPENAI_API_KEY", "@")', "plainword"),
        ('os.getenv("OPENAI_API_KEY") or "@"', "plainword"),
        ('os.environ["APIKEY"] = "@"', "plainword"),
        ('boto3.client(aws_secret_access_key="@")', "made/up+key"),
        ('headers={"x-api-key": "@"}', "plainword"),
        ('headers={"Authorization": "Bearer @"}', "plainword"),
        ('connect(password="@")', "two words"),
        ('Slack(token="@")', "made-up-12345"),
        ('post("https://user:@@example.invalid/v1")', "p4ss!"),
        ('post("https://example.invalid/v1?key=@&alt=sse")', "madeup12345"),
        ('Client("@")', "0a1b2c3d4e5f60718293a4b5c6d7e8f9"),
        ('Client("AIza@")', "Sy-madeup_madeup-madeup"),
        ("api_key: @", "madeup-12345"),
        ('"-----BEGIN PRIVATE KEY-----@-----END"', "\\nmadeup\\n"),
    ],
)
def test_a_secret_is_starred_and_the_rest_stays(line, secret):
    assert masked(line.replace("@", secret, 1)) == line.replace("@", "*" * len(secret), 1)


@pytest.mark.parametrize(
    "line",
    [
        'OpenAI(api_key=os.environ["OPENAI_API_KEY"], max_tokens=100000)',
        'OpenAI(api_key=os.getenv("OPENAI_API_KEY"))',
        "OpenAI(api_key=settings.key2, token=token)",
        'headers = {"Authorization": f"Bearer {key}"}',
        'create(model="claude-sonnet-4-5-20250929", prompt_cache_key="support-v2")',
        'sorted(rows, key="created_at")',
        'f"The key: {value}. Never share a password: ask first. A task-specific risk-assessment."',
        '{"author": "Kim", "monkey": "business2024"}',
        "convertUtf8ToBase64String(text)",
    ],
)
def test_ordinary_code_is_left_alone(line):
    assert masked(line) == line


@pytest.mark.parametrize("format", FORMATS)
def test_no_format_quotes_a_key(workspace, format):
    def keyed(code):
        return code.replace("OpenAI()", f'OpenAI(api_key="{KEY}")').replace('f"', f'f"Use {KEY}. ')

    workspace.commit({"a.py": keyed(CLEAN), "b.py": keyed(BROKEN.replace("Refunds", "Returns"))})
    workspace.write({"a.py": keyed(BROKEN).replace("answer", "reply"), "b.py": keyed(CLEAN)})
    for arguments in ([], ["--base", "main"]):
        result = workspace.run("check", "--notes", "--format", format, *arguments)
        assert "a.py" in result.stdout
        assert "MADEUP" not in result.output
