"""A project under analysis cannot make prefixlint run its code, open a socket or read outside it."""

import pytest

from tests.limits.command import FAULTY, check, places, run, sending
from tests.projects.analysis import write_files

SECRET = "The private words."
READS = {
    "open": "open({path!r}).read()",
    "pathlib": "(Path(__file__).parent / {path!r}).read_text()",
    "resources": "importlib.resources.files(__package__).joinpath({path!r}).read_text()",
    "data": "str(yaml.safe_load(open({path!r})))",
    "template": "jinja2.Environment(loader=jinja2.FileSystemLoader('.')).get_template({path!r}).render()",
    "include": "jinja2.Template('{{% include \"{path}\" %}}').render()",
    "loader": "kit.load_prompt({path!r})",
}


def auditing(log, condition):
    """Code that appends each audit event that meets a condition to a log, from any process of the run."""
    return (
        "import os, sys\n"
        f"log = os.open({str(log)!r}, os.O_WRONLY | os.O_CREAT | os.O_APPEND)\n"
        f"sys.addaudithook(lambda event, given: ({condition})"
        f" and os.write(log, f'{{event}} {{given}}\\n'.encode()))"
    )


def test_no_code_of_the_project_is_run(tmp_path):
    root, mark = tmp_path / "project", tmp_path / "ran"
    code = f"open({str(mark)!r}, 'w').close()\n"
    files = {
        "app.py": code + "import words\n" + sending(f"text = words.text() + str(eval({code!r}))"),
        "words.py": f"{code}def text():\n    {code}    return 'a'\n",
        "conftest.py": code,
        "setup.py": code,
        "prompts/system.j2": f"You are kind. {{{{ lipsum.__globals__.os.mkdir({str(mark)!r}) }}}}",
        "prompts/system.yaml": f"system_prompt: !!python/object/apply:os.mkdir [{str(mark)!r}]\n",
        "other.py": FAULTY,
    }
    log = tmp_path / "log"
    condition = f"event == 'exec' and given[0].co_filename.startswith({str(root)!r})"
    report, _ = check(root, files, before=auditing(log, condition))
    assert "app.py" in [prompt["path"] for prompt in report["prompts"]]
    assert not mark.exists()
    assert log.read_text() == ""


def test_a_module_of_the_project_does_not_shadow_a_dependency(tmp_path):
    root, mark = tmp_path / "project", tmp_path / "ran"
    shadows = {
        f"{name}.py": f"open({str(mark)!r}, 'w').close()\n"
        for name in ("yaml", "libcst", "tiktoken", "click")
    }
    report, _ = check(root, {**shadows, "other.py": FAULTY})
    assert places(report) == [("clock-in-prefix", "other.py", 4)]
    assert not mark.exists()


def test_no_socket_is_opened(tmp_path):
    root, log = tmp_path / "project", tmp_path / "log"
    watch = auditing(log, "event.startswith('socket.')")
    empty_caches = {
        "HOME": str(tmp_path),
        "TIKTOKEN_CACHE_DIR": str(tmp_path),
        "XDG_CACHE_HOME": str(tmp_path),
    }
    report, _ = check(root, {"other.py": FAULTY}, before=watch, environment=empty_caches)
    assert report["findings"][0]["cost"]["usd_per_1k_requests"] > 0
    assert log.read_text() == ""
    # The same watch does see a socket, here one that is made and never connected.
    run(root, "check", before=f"{watch}\nimport socket; socket.socket().close()")
    assert "socket.__new__" in log.read_text()


@pytest.mark.parametrize("way", ["inside", "dots", "absolute", "file link", "folder link"])
def test_no_file_outside_the_project_is_read(way, tmp_path):
    root, outside, log = tmp_path / "project", tmp_path / "private", tmp_path / "log"
    write_files(tmp_path, {"private/system.yaml": SECRET, "private/words.py": f"TEXT = {SECRET!r}"})
    path = {
        "inside": "prompts/system.yaml",
        "dots": "../private/system.yaml",
        "absolute": str(outside / "system.yaml"),
        "file link": "system.yaml",
        "folder link": "prompts/system.yaml",
    }[way]
    header = "import importlib.resources, kit\nfrom pathlib import Path\n"
    files = {f"by_{name}.py": header + sending("", read.format(path=path)) for name, read in READS.items()}
    write_files(
        root, {**files, "by_import.py": "import words\n" + sending("", "words.TEXT"), "pyproject.toml": ""}
    )
    if way == "inside":
        write_files(root, {path: SECRET})
    elif way == "file link":
        (root / "system.yaml").symlink_to(outside / "system.yaml")
        (root / "words.py").symlink_to(outside / "words.py")
    elif way == "folder link":
        (root / "prompts").symlink_to(outside, target_is_directory=True)
    is_outside = f"os.path.realpath(given[0]).startswith({str(outside.resolve())!r})"
    condition = f"event == 'open' and isinstance(given[0], str) and {is_outside}"
    done = run(root, "show", "--format", "json", before=auditing(log, condition))
    assert done.returncode == 0, done.stderr
    assert b"Start. " in done.stdout
    assert (SECRET.encode() in done.stdout + done.stderr) is (way == "inside")
    assert log.read_text() == ""
