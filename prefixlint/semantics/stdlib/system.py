"""Models of functions that read files, the environment, the output of commands and the user's input."""

from __future__ import annotations

import glob

from msgspec.structs import replace

from prefixlint.interpreter import sequences, text
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.sources import make_hole
from prefixlint.interpreter.values import (
    Arguments,
    FilePath,
    Form,
    List,
    Shape,
    Tuple,
    Unknown,
    Value,
    Volatile,
    leaves,
)
from prefixlint.semantics import clocks, paths
from prefixlint.semantics.registry import models


@models("input", needs=0)
def _input(m: Machine, arguments: Arguments) -> Value:
    return Unknown("typed by the user", arguments.site, "input", shape=Shape(Form.TEXT))


@models("os.getenv", "os.environ.get")
def _environment(m: Machine, arguments: Arguments) -> Value:
    setting = Unknown("an environment variable", arguments.site, "setting")
    default = arguments.get(1, "default")
    return m.one_of([default, setting], arguments.site, setting) if default else setting


@models("pathlib.Path", "pathlib.PurePath", "os.path.join", "anyio.Path")
def _path(m: Machine, arguments: Arguments) -> Value:
    return paths.joined(m, arguments.positional, arguments.site)


@models("os.path.dirname")
def _dirname(m: Machine, arguments: Arguments) -> Value | None:
    path = paths.as_path(m, arguments.positional[0], arguments.site)
    return path and paths.parent(path, arguments.site)


@models("open", "io.open", "codecs.open", "aiofiles.open", "os.fspath", "importlib.resources.as_file")
@models("os.path.abspath", "os.path.realpath", "os.path.normpath", "os.path.expanduser")
def _open(m: Machine, arguments: Arguments) -> Value:
    return paths.opened(m, arguments.positional[0], arguments.site)


@models("os.listdir", gives_names=True)
@models("os.scandir", gives_names=False)
def _entries(m: Machine, arguments: Arguments, *, gives_names: bool) -> Value:
    folder = paths.as_path(m, arguments.positional[0], arguments.site)
    return paths.listing(m, folder, "*", arguments, gives_names=gives_names)


@models("glob.glob", "glob.iglob")
def _glob(m: Machine, arguments: Arguments) -> Value:
    path = paths.as_path(m, arguments.positional[0], arguments.site)
    steps = path.path.split("/") if path else []
    first = next((index for index, step in enumerate(steps) if glob.has_magic(step)), 0)
    folder = path and replace(path, path="/".join(steps[:first]))
    return paths.listing(m, folder, "/".join(steps[first:]), arguments)


@models("os.path.exists", question="exists")
@models("os.path.isfile", question="is_file")
@models("os.path.isdir", question="is_dir")
def _is_there(m: Machine, arguments: Arguments, *, question: str) -> Value | None:
    path = paths.as_path(m, arguments.positional[0], arguments.site)
    return path and paths.is_there(m, path, question, arguments.site)


@models("os.path.basename")
def _basename(m: Machine, arguments: Arguments) -> Value | None:
    path = m.force(arguments.positional[0])
    return paths.attribute(m, path, "name", arguments.site) if isinstance(path, FilePath) else None


@models("importlib.resources.files", "importlib_resources.files", needs=0)
def _package_files(m: Machine, arguments: Arguments) -> Value:
    here = Unknown("the name of the module", arguments.site, "setting", "__name__")
    return paths.package_folder(m, arguments.get(0) or here, arguments)


@models("importlib.resources.read_text", "pkgutil.get_data", "pkg_resources.resource_string", needs=2)
def _package_text(m: Machine, arguments: Arguments) -> Value:
    folder = paths.package_folder(m, arguments.positional[0], arguments)
    file = paths.joined(m, (folder, arguments.positional[1]), arguments.site)
    return m.each(file, lambda one: paths.read(m, one, arguments.site) if isinstance(one, FilePath) else one)


@models("subprocess.run", "subprocess.check_output", "subprocess.getoutput", "subprocess.Popen", "os.popen")
def _command(m: Machine, arguments: Arguments) -> Value | None:
    command = m.force(arguments.positional[0])
    parts = (
        list(leaves(sequences.members(m, command, arguments.frame, arguments.site)))
        if isinstance(command, List | Tuple)
        else [command]
    )
    words = " ".join(text.literal(m, part) or "?" for part in parts).split()
    found = m.world.sources.commands.get(words[0].rpartition("/")[2]) if words else None
    if found is None:
        return None
    output = Volatile(make_hole(found, arguments.site, arguments.frame), "text")
    pattern = " ".join(words[1:])
    return clocks.coarsened(output, clocks.period_of(pattern)) if "%" in pattern else output
