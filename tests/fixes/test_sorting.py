import pytest

from prefixlint.fixes import kinds
from tests.fixes.programs import ORDER, UNSAFE, before, chat, check_fix, function, listing

HELPER = 'def bullets(items):\n    return "\\n".join(f"- {item}" for item in items)\n'
MENU = """
class Menu:
    def __init__(self, tags):
        self.tags = tags
    def text(self):
        return ", ".join(self.tags)
"""

SAFE = {
    "joined": listing('text = ", ".join(⟦sorted(⟧TAGS⟦)⟧)'),
    "join proves strings": listing('text = ", ".join(⟦sorted(⟧set(load())⟦)⟧)'),
    "in an f-string": listing("""text = f"{', '.join(⟦sorted(⟧TAGS⟦)⟧)}\""""),
    "comprehension": listing('text = "".join(f"- {tag}" for tag in ⟦sorted(⟧TAGS⟦)⟧)'),
    "no space before": listing('text = "".join([t for t in⟦ sorted(⟧{"a", "b"}⟦)⟧])'),
    "mixed members sort by their lines": listing(
        'text = ", ".join⟦(sorted⟧(str(x) for x in MIXED)⟦)⟧', 'MIXED = {1, "a", None}'
    ),
    "mixed members in a loop": listing(
        'text = ""\nfor x in ⟦sorted(⟧MIXED⟦, key=str)⟧:\n    text += f"{x} "', 'MIXED = {1, "a"}'
    ),
    "a member of another type is added": listing(
        'TAGS.add(None)\ntext = ""\nfor x in ⟦sorted(⟧TAGS⟦, key=str)⟧:\n    text += f"{x} "'
    ),
    "still a set afterwards": listing(
        'seen = {"a", "b"}\ntext = " ".join(⟦sorted(⟧seen⟦)⟧)\nseen.add("c")\nprint(seen & TAGS)'
    ),
    "list of a set": listing('names = «list»⟦sorted⟧(TAGS | {"pink"})\ntext = str(names)'),
    "starred": listing("text = json.dumps([*⟦sorted(⟧TAGS⟦)⟧])"),
    "enumerated": listing('text = "".join(f"{n}. {t}" for n, t in enumerate(⟦sorted(⟧TAGS⟦)⟧))'),
    "a header and its row stay in step": listing(
        'head = ",".join(⟦sorted(⟧TAGS⟦)⟧)\n'
        'row = ",".join(str(len(t)) for t in ⟦sorted(⟧TAGS⟦)⟧)\ntext = head'
    ),
    "a helper that takes lists too": listing(
        'text = bullets(⟦sorted(⟧TAGS⟦)⟧) + bullets(["second", "first"])', HELPER
    ),
    "a log line elsewhere": listing('text = " ".join(⟦sorted(⟧TAGS⟦)⟧)', 'def log():\n    print(f"{TAGS}")'),
    "a menu and the choice from it": listing(
        'text = "".join(f"{n}. {t}" for n, t in enumerate(⟦sorted(⟧TAGS⟦)⟧))',
        "def chosen(n):\n    return «list»⟦sorted⟧(TAGS)[n]",
    ),
    "a pass over a copy": listing(
        'text = " ".join(⟦sorted(⟧TAGS⟦)⟧)',
        "def row():\n    own = TAGS.copy()\n    return [*⟦sorted(⟧own⟦)⟧]",
    ),
    "the same listing twice": listing(
        'text = " ".join(⟦sorted(⟧os.listdir("d")⟦)⟧)',
        'def nth(n):\n    return ⟦sorted(⟧os.listdir("d")⟦)⟧[n]',
    ),
    "members of an enum": listing(
        'text = ""\nfor each in ⟦sorted(⟧ON⟦, key=str)⟧:\n    text += each.value',
        'import enum\nclass Skill(enum.Enum):\n    A = "a"\n    B = "b"\nON = {Skill.A, Skill.B}',
    ),
    "an argument that may be None": listing(
        "text = lines(tags_for(question))",
        'def tags_for(q):\n    if q:\n        return {"a", "b"}\n'
        'def lines(items):\n    if not items:\n        return ""\n    return " ".join(⟦sorted(⟧items⟦)⟧)',
    ),
    "a field that is changed later": listing(
        "text = Menu(TAGS).text()",
        MENU.replace("(self.tags)", "(⟦sorted(⟧self.tags⟦)⟧)")
        + "    def add(self):\n        self.tags.add('x')",
    ),
    "dict filled from a set": listing("text = json.dumps({tag: 1 for tag in ⟦sorted(⟧TAGS⟦)⟧})"),
    "listdir": listing('files = ⟦sorted(⟧os.listdir(".")⟦)⟧\ntext = " ".join(files)'),
    "glob": listing('text = " ".join(⟦sorted(⟧glob.glob("*.md")⟦)⟧)'),
    "paths": listing('text = " ".join(p.name for p in ⟦sorted(⟧(Path("a") / "b").iterdir()⟦)⟧)'),
    "paths that may not compare": listing(
        'text = " ".join(p.name for p in ⟦sorted(⟧folder().iterdir()⟦, key=str)⟧)'
    ),
    "scandir": listing(
        'text = " ".join(e.name for e in ⟦sorted(⟧os.scandir(".")⟦, key=lambda entry: entry.name)⟧)'
    ),
    "scandir stays a context manager": listing(
        'with os.scandir(".") as found:\n'
        '    text = " ".join(e.name for e in ⟦sorted(⟧found⟦, key=lambda entry: entry.name)⟧)'
    ),
    "a walk still prunes": listing(
        'text = ""\nfor top, folders, files in os.walk("."):  # all\n'
        "    ⟦folders.sort()\n    files.sort()\n    ⟧# not these\n"
        '    folders[:] = [f for f in folders if f != ".git"]\n    text += " ".join(files)'
    ),
    "a walk that ignored its folders": listing(
        'text = ""\nfor top, «_»⟦dirnames⟧, files in os.walk("."):\n'
        '    ⟦dirnames.sort()\n    files.sort()\n    ⟧text += " ".join(files)'
    ),
    "a class attribute": listing(
        'text = " ".join(⟦sorted(⟧Plan.NAMES⟦)⟧)', 'class Plan:\n    NAMES = {"a", "b"}'
    ),
    "sorted is shadowed in another function": listing(
        'text = " ".join(⟦sorted(⟧TAGS⟦)⟧)', "def other(sorted):\n    return sorted"
    ),
}

LEFT_ALONE = {
    "sorted is a variable": listing('sorted = True\ntext = " ".join(TAGS)'),
    "sorted is redefined": listing('text = " ".join(TAGS)', "from mylib import sorted"),
    "a list on one path": listing('tags = TAGS if question else ["b", "a"]\ntext = " ".join(tags)'),
    "taken with next": listing('found = Path(".").iterdir()\nnext(found)\ntext = str(list(found))'),
    "a walk from the bottom": listing(
        'text = ""\nfor top, folders, files in os.walk(".", topdown=False):\n    text += " ".join(files)'
    ),
    "read later": listing('found = (p.name for p in Path("x").iterdir())\ntext = " ".join(found)'),
    "a field that also holds lists": listing('text = Menu(TAGS).text() + Menu(["b", "a"]).text()', MENU),
    "prints its source": listing("""text = f"{' '.join(TAGS)=}\""""),
    "objects with no key": listing('text = ""\nfor tool in set(load()):\n    text += tool.name'),
}

UNSAFE_ONLY = {
    "annotated": chat('system = " ".join(⟦sorted(⟧tags⟦)⟧) + POLICY', signature="question, tags: set[str]"),
    "paired by zip": listing('text = " ".join(⟦sorted(⟧TAGS⟦)⟧)\nstore(zip(TAGS, text.split()))'),
    "handed to code that is not read": listing('text = " ".join(⟦sorted(⟧TAGS⟦)⟧)\nstore(TAGS)'),
    "braces become brackets": listing('text = f"{⟦sorted(⟧TAGS⟦)⟧}"'),
    "members may not compare": listing("text = json.dumps(«list»⟦sorted⟧(set(load())⟦, key=str⟧))"),
}


@pytest.mark.parametrize("case", SAFE.values(), ids=SAFE)
def test_a_safe_fix(workspace, case):
    assert not check_fix(workspace, case, "--fix", *ORDER)["findings"]


@pytest.mark.parametrize("case", LEFT_ALONE.values(), ids=LEFT_ALONE)
def test_no_edit_is_safe(workspace, case):
    check_fix(workspace, case, "--fix", *ORDER)


@pytest.mark.parametrize("case", UNSAFE_ONLY.values(), ids=UNSAFE_ONLY)
def test_a_sort_that_may_raise_or_change_the_text_is_unsafe(workspace, case):
    check_fix(workspace, before(case), "--fix", *ORDER)
    check_fix(workspace, case, *UNSAFE, *ORDER)


@pytest.mark.parametrize(("added", "key"), [("", ""), ("from lib import NAMES\nNAMES.add(1)\n", ", key=str")])
def test_members_are_followed_through_other_files(workspace, added, key):
    body = f'text = ""\nfor name in ⟦sorted(⟧NAMES⟦{key})⟧:\n    text += f"{{name}} "'
    files = {
        "lib.py": 'NAMES = {"a", "b"}\n',
        "app.py": listing(body, "from lib import NAMES"),
        "x.py": added,
    }
    check_fix(workspace, files, "--fix", *ORDER)


def test_a_set_is_followed_through_its_module(workspace):
    app = listing("text = json.dumps(«list»⟦sorted⟧(lib.NAMES))", "from . import lib")
    files = {"p/__init__.py": "", "p/lib.py": 'NAMES = {"a", "b"}\n', "p/app.py": app}
    check_fix(workspace, files, "--fix")


def test_a_pass_in_another_file_is_sorted_alike(workspace):
    files = {
        "lib.py": 'NAMES = {"a", "b"}\n',
        "app.py": listing('text = ",".join(⟦sorted(⟧NAMES⟦)⟧)', "from lib import NAMES"),
        "rows.py": "from lib import NAMES as K\ndef row(r):\n    return [r[k] for k in ⟦sorted(⟧K⟦)⟧]\n",
    }
    check_fix(workspace, files, "--fix", *ORDER)


@pytest.mark.parametrize("step", ["folders.sort()", "files.sort()"])
def test_a_walk_that_is_half_sorted_is_completed(workspace, step):
    other = "files.sort()" if step == "folders.sort()" else "folders.sort()"
    loop = f'for top, folders, files in os.walk("."):\n    ⟦{other}\n    ⟧{step}\n    text += " ".join(files)'
    check_fix(workspace, listing(f'text = ""\n{loop}'), "--fix")


def test_a_star_import_can_shadow_sorted(workspace):
    app = listing('text = " ".join(TAGS)', "from lib import *")
    check_fix(workspace, {"lib.py": "def sorted(x):\n    return x\n", "app.py": app}, "--fix", *ORDER)


def test_a_proof_that_takes_too_long_is_given_up(workspace):
    depth = kinds.MAX_STEPS.bit_length()
    chain = "s0 = TAGS\n" + "".join(f"s{n + 1} = s{n} if question else s{n}\n" for n in range(depth))
    check_fix(workspace, listing(f"{chain}text = json.dumps(list(s{depth}))"), "--fix", *ORDER)


def rendering(tags, top=""):
    top += "\nfrom jinja2 import Template"
    body = f'system = Template(Path("p.j2").read_text()).render(tags={tags}) + POLICY'
    return chat(body, top=top)


@pytest.mark.parametrize(
    ("template", "app"),
    [
        ("Use {{ tags⟦ | sort⟧ | join(', ') }}.\n", rendering("TAGS")),
        ("{% for t in tags⟦|sort⟧ %}{{ t }}{% endfor %}{# {{ tags|join }} #}\n", rendering("TAGS")),
        ("{{ tags⟦|sort(case_sensitive=true)⟧|join }}\n", rendering('{"a", "A"}')),
        ("{{ tags|join }}\n", rendering('{"a", 1}')),
        ("{{ tags|join }}\n", rendering("TAGS", 'def mail(page):\n    return page.render(tags=["b", "a"])')),
    ],
)
def test_a_template_sorts_only_what_is_always_a_set_of_strings(workspace, template, app):
    check_fix(workspace, {"p.j2": template, "app.py": app}, "--fix", *ORDER)


DUMPS = {
    "added": listing("text = json.dumps(store.load()⟦, sort_keys=True⟧)"),
    "switched on": listing("text = json.dumps(store.load(), sort_keys=«False»⟦True⟧)"),
    "one argument a line": listing(
        "text = json.dumps(\n    store.load(),\n    indent=2,  # wide\n⟦    sort_keys=True,\n⟧)"
    ).replace("    ⟦    sort_keys=True,\n    ⟧", "⟦        sort_keys=True,\n⟧    "),
}


@pytest.mark.parametrize("case", DUMPS.values(), ids=DUMPS)
def test_sorted_keys_are_unsafe(workspace, case):
    check_fix(workspace, before(case), "--notes", "--fix", *ORDER)
    check_fix(workspace, case, "--notes", *UNSAFE, *ORDER)


def test_the_arguments_of_a_replayed_call_are_never_sorted(workspace):
    body = """
    arguments = json.dumps(store.load())
    call = {"id": "1", "type": "function", "function": {"name": "f", "arguments": arguments}}
    system = {"role": "system", "content": arguments + POLICY}
    messages = [system, {"role": "assistant", "tool_calls": [call]}]
    return OpenAI().chat.completions.create(model="gpt-4.1", messages=messages)
    """
    check_fix(workspace, function(body), "--notes", *UNSAFE, *ORDER)
