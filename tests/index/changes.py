"""Changes that leave a project's behaviour as it is. Each takes and gives a mapping from path to text."""

import builtins
import re
from functools import cache
from hashlib import sha256
from pathlib import PurePosixPath

import libcst as cst
from libcst.helpers import get_full_name_for_node as dotted

PADDING = "padding_"
_OF_PYTHON = {"self", "cls", *dir(builtins), *dir(str), *dir(list), *dir(dict), *dir(set)}


def meaningless(name):
    """Leading underscores stay, since they make a name private, and so does the prefix that pytest runs."""
    return re.match("_*(?:test_)?", name)[0] + "q" + sha256(name.encode()).hexdigest()[:6]


def renamed_path(path):
    return str(PurePosixPath(path).with_stem(meaningless(PurePosixPath(path).stem)))


@cache
def _parsed(text):
    tree = cst.parse_module(text)
    nodes = [tree]
    for node in nodes:
        nodes += node.children
    return tree, nodes


def _last(node):
    return (dotted(node) or "").rpartition(".")[2]


def _parameters(function):
    given = function.params
    return {one.name.value for one in (*given.posonly_params, *given.params, *given.kwonly_params)}


class _Survey:
    """What a project defines, and which of its names something other than its Python code may rely on."""

    def __init__(self, files):
        self.files = files
        self.trees = {path: _parsed(text)[0] for path, text in files.items() if path.endswith(".py")}
        self._nodes = [node for path in self.trees for node in _parsed(files[path])[1]]
        paths = [PurePosixPath(path).with_suffix("").parts for path in self.trees]
        self.modules = {".".join(parts[start:]) for parts in paths for start in range(len(parts))}
        self.classes = {one.name.value: one for one in self.all(cst.ClassDef)}
        self.functions = self.all(cst.FunctionDef)
        strings = [one.raw_value for one in self.all(cst.SimpleString)]
        texts = [*strings, *(text for path, text in files.items() if path not in self.trees)]
        slots = (slot for text in texts for slot in re.findall(r"\{[^{}]*\}", text))
        notebooks = (text for path, text in files.items() if path.endswith(".ipynb"))
        spelt = [*(text for text in strings if " " not in text), *slots, *notebooks]
        self.spelt = set(re.findall(r"\w+", " ".join(spelt)))
        self.foreign = {
            name
            for one in self.all(cst.Import, cst.ImportFrom)
            if not isinstance(one.names, cst.ImportStar)
            for alias in one.names
            if not self.is_own(one, alias)
            for name in (*alias.evaluated_name.split("."), alias.evaluated_alias)
        }

    def all(self, *kinds):
        return [node for node in self._nodes if type(node) in kinds]

    def is_own(self, statement, alias):
        if isinstance(statement, cst.Import):
            return alias.evaluated_name in self.modules
        source = statement.module and dotted(statement.module)
        options = {source, f"{source}.__init__", f"{source}.{alias.evaluated_name}"}
        return bool(statement.relative or options & self.modules)

    def members(self, cls):
        return [one for one in cls.body.body if isinstance(one, cst.FunctionDef)]

    def extends_a_library(self, cls):
        bases = {_last(base.value) for base in cls.bases} - {"ABC", "Protocol", "Generic", cls.name.value}
        return any(name not in self.classes or self.extends_a_library(self.classes[name]) for name in bases)

    def takes(self, call, keyword):
        """Whether a call names a function or class of the project that has this parameter."""
        name = _last(call.func)
        found = [one for one in self.functions if one.name.value == name]
        found += self.members(self.classes[name]) if name in self.classes else ()
        return any(keyword in _parameters(one) for one in found if one.name.value in (name, "__init__"))

    def rewritten(self, transformer):
        return self.files | {path: tree.visit(transformer).code for path, tree in self.trees.items()}


class _Renaming(cst.CSTTransformer):
    """Renames variables. An attribute or a keyword is renamed only where the given test says so."""

    def __init__(self, names, is_attribute, is_keyword):
        self._names, self._is_attribute, self._is_keyword = names, is_attribute, is_keyword
        self._kept = set()

    def visit_Attribute(self, node):
        if not self._is_attribute(node):
            self._kept.add(node.attr)

    def visit_Call(self, node):
        keywords = (one.keyword for one in node.args if one.keyword)
        self._kept.update(one for one in keywords if not self._is_keyword(node, one.value))

    def leave_Name(self, original, updated):
        is_renamed = original.value in self._names and original not in self._kept
        return cst.Name(meaningless(original.value)) if is_renamed else updated


def _free(survey, names):
    modules = {part for module in survey.modules for part in module.split(".")}
    return {name for name in names - _OF_PYTHON - survey.foreign - modules if not name.startswith("__")}


def _fields(survey):
    """Names that are assigned in a class body, and so are also keywords of its constructor."""
    lines = (line for cls in survey.classes.values() for line in cls.body.body)
    statements = [one for line in lines if isinstance(line, cst.SimpleStatementLine) for one in line.body]
    plain = (target for one in statements if isinstance(one, cst.Assign) for target in one.targets)
    return {_last(one.target) for one in (*plain, *(s for s in statements if isinstance(s, cst.AnnAssign)))}


def _is_of_a_module(survey, attribute):
    aliases = {one.evaluated_alias: one.evaluated_name for one in survey.all(cst.ImportAlias)}
    name = aliases.get(_last(attribute.value), _last(attribute.value))
    return bool({name, f"{name}.__init__"} & survey.modules)


def rename_functions(files):
    """A name stays if a string spells it, or if a library's class may call the method by it."""
    survey = _Survey(files)
    classes = survey.classes.values()
    methods = {one.name.value for cls in classes for one in survey.members(cls)}
    hooks = {
        one.name.value for cls in classes if survey.extends_a_library(cls) for one in survey.members(cls)
    }
    # As `chat` in `client.chat.completions`, and `create` after it.
    chains = [one for one in survey.all(cst.Attribute) if isinstance(one.value, cst.Attribute)]
    links = (
        one for one in chains if not (dotted(one) or "").startswith("self.") or dotted(one).count(".") > 2
    )
    of_clients = methods & {name for one in links for name in (one.attr.value, one.value.attr.value)}
    names = {one.name.value for one in survey.functions} - hooks - of_clients - survey.spelt - _fields(survey)
    return survey.rewritten(
        _Renaming(
            _free(survey, names),
            lambda node: node.attr.value in methods or _is_of_a_module(survey, node),
            survey.takes,
        )
    )


def rename_parameters(files):
    """A name stays if it may be passed as a keyword other than straight to its function."""
    survey = _Survey(files)
    defined = {one.name.value for one in survey.functions}
    kept = defined | _fields(survey)
    for call in survey.all(cst.Call):
        is_direct = isinstance(call.func, cst.Attribute) or _last(call.func) in survey.foreign
        mentioned = {_last(call.func), *(_last(one.value) for one in call.args if not one.keyword)}
        if not is_direct or mentioned & {"__init__", *defined, *survey.classes}:
            keywords = (one.keyword.value for one in call.args if one.keyword)
            kept.update(name for name in keywords if not survey.takes(call, name))
        if any(one.star == "**" for one in call.args) or _last(call.func) in ("locals", "vars", "globals"):
            kept |= survey.spelt
    names = {name for one in survey.functions for name in _parameters(one)} - kept
    return survey.rewritten(
        _Renaming(_free(survey, names), lambda node: _is_of_a_module(survey, node), survey.takes)
    )


class _Moving(cst.CSTTransformer):
    """Rewrites imports so that a renamed module is bound to the name that it had."""

    def __init__(self, survey, stems):
        self._survey, self._stems = survey, stems

    def _moved(self, name):
        head, dot, stem = name.rpartition(".")
        return cst.parse_expression(head + dot + (meaningless(stem) if stem in self._stems else stem))

    def _aliased(self, alias):
        if _last(alias.name) not in self._stems:
            return alias
        bound = alias.asname or cst.AsName(alias.name)
        return alias.with_changes(name=self._moved(alias.evaluated_name), asname=bound)

    def leave_Import(self, _, node):
        names = [self._aliased(one) if self._survey.is_own(node, one) else one for one in node.names]
        return node.with_changes(names=names)

    def leave_ImportFrom(self, _, node):
        source = dotted(node.module) if node.module else ""
        if source in self._survey.modules:
            return node.with_changes(module=self._moved(source))
        if isinstance(node.names, cst.ImportStar):
            return node
        return self.leave_Import(_, node)


def rename_files(files):
    """A name stays if a string, a setting or a dotted path spells it, or if Python or pytest looks for it."""
    survey = _Survey(files)
    plain = (alias for one in survey.all(cst.Import) for alias in one.names if not alias.asname)
    kept = {_last(one.name) for one in plain if isinstance(one.name, cst.Attribute)}
    settings = " ".join(text for path, text in files.items() if "prefixlint" in path + text)
    kept |= {"__init__", "__main__", "conftest", *survey.spelt, *re.findall(r"\w+", settings)}
    stems = {PurePosixPath(path).stem for path in survey.trees} - kept
    return {
        renamed_path(path) if path in survey.trees and PurePosixPath(path).stem in stems else path: text
        for path, text in survey.rewritten(_Moving(survey, stems)).items()
    }


_STATEMENTS = [cst.parse_statement(f"{PADDING}{number} = {number} * 2") for number in range(40)]


class _Padding(cst.CSTTransformer):
    def leave_FunctionDef(self, _, node):
        if not isinstance(node.body, cst.IndentedBlock):
            return node
        body, at = node.body.body, int(node.get_docstring() is not None)
        return node.with_deep_changes(node.body, body=[*body[:at], *_STATEMENTS, *body[at:]])


def pad_functions(files):
    return _Survey(files).rewritten(_Padding())


def add_empty_files(files):
    return files | {f"{folder}blank_{number}.py": "" for folder in ("", "spare/") for number in range(15)}


def add_unrelated_callers(files):
    """Another module has functions of the same names, and calls them with a clock."""
    names = sorted(
        {one.name.value for one in _Survey(files).functions if not one.name.value.startswith("__")}
    )
    own = "".join(f"def {name}(*values):\n    return len(values)\n" for name in names)
    calls = "".join(f"    {name}(time.time())\n" for name in names * 10)
    return files | {"unrelated.py": f"import time\n{own}while True:\n{calls}    time.sleep(1)\n"}


CHANGES = (
    rename_functions,
    rename_parameters,
    rename_files,
    pad_functions,
    add_unrelated_callers,
    add_empty_files,
)
