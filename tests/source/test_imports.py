import pytest

from tests.source.trees import project_of, write


def found(root, files, importer, statement):
    """The path of the module that the statement, written in the importer, imports from."""
    write(root, {importer: statement})
    project = project_of(root, files)
    target = statement.split()[1]
    dotted = target.lstrip(".")
    module = project.find_module(dotted, project.module(importer), len(target) - len(dotted))
    return module and module.path


@pytest.mark.parametrize(
    ("files", "importer", "statement", "expected"),
    [
        ("p/__init__.py p/a.py", "p/q/b.py", "from ..a import x", "p/a.py"),
        ("p/__init__.py", "p/b.py", "from . import x", "p/__init__.py"),
        ("a.py", "b.py", "from ...a import x", None),
        ("src/p/__init__.py src/p/a.py", "scripts/run.py", "import p.a", "src/p/a.py"),
        ("src/a.py", "run.py", "import a", "src/a.py"),
        ("x/p/__init__.py y/p/__init__.py", "y/tools/b.py", "import p", "y/p/__init__.py"),
        ("libs/core/p/__init__.py", "apps/web/b.py", "import p", "libs/core/p/__init__.py"),
        ("a.py scripts/a.py", "scripts/run.py", "import a", "scripts/a.py"),
        ("app/__init__.py app/a.py", "app/main.py", "import a", "app/a.py"),
        ("__init__.py a.py", "main.py", "import a", "a.py"),
        ("__init__.py q/__init__.py q/a.py", "b.py", "import root.q.a", "q/a.py"),
        ("ns/a.py", "run.py", "import ns.a", "ns/a.py"),
        ("ns/a.py", "run.py", "from ns import a", "ns"),
        ("x/ns/a/__init__.py y/ns/b/__init__.py", "x/ns/a/m.py", "import ns.b", "y/ns/b/__init__.py"),
        ("p/__init__.py p/providers/openai.py", "p/b.py", "import openai", None),
        ("p/__init__.py p/q/__init__.py p/q/openai.py", "p/q/b.py", "import openai", None),
        ("p/__init__.py p/q/openai.py", "p/q/b.py", "import openai", None),
        ("p/__init__.py p/openai/__init__.py", "run.py", "import openai", None),
        ("p/__init__.py p/json.py", "p/b.py", "import json", None),
        ("utils/json.py", "run.py", "import json", None),
        ("examples/openai/chat.py", "examples/b.py", "from openai import OpenAI", None),
        ("a.py", "providers/openai.py", "import openai", None),
    ],
)
def test_find_module(tmp_path, files, importer, statement, expected):
    assert found(tmp_path / "root", files, importer, statement) == expected


def test_a_package_that_is_imported_by_name_is_not_a_folder_of_scripts(tmp_path):
    write(tmp_path, {"run.py": "from p import b"})
    assert found(tmp_path, "p/__init__.py p/openai.py", "p/b.py", "import openai") is None


def test_a_sibling_that_wraps_a_library_does_not_hide_it(tmp_path):
    assert found(tmp_path, {"q/openai.py": "from openai import OpenAI"}, "q/b.py", "import openai") is None


def test_module_names(tmp_path):
    project = project_of(tmp_path, "libs/p/__init__.py libs/p/ns/a.py src/b.py tools/c.py")
    assert [project.module(path).name for path in project.sources] == ["p", "p.ns.a", "b", "tools.c"]


def test_a_namespace_package_leads_to_its_modules(tmp_path):
    project = project_of(tmp_path, {"ns/a.py": "", "run.py": "from ns import a"})
    package = project.find_module("ns", project.module("run.py"))
    assert (package.name, package.is_package, package.definitions) == ("ns", True, [])
    assert project.find_module("a", package, 1).path == "ns/a.py"
    assert project.find_module("ns.a", package).path == "ns/a.py"
