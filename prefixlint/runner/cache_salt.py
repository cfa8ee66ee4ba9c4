"""The digest that ties the cache to this program, its rules and the libraries that it runs on."""

import os
import sys
from collections.abc import Iterator, Sequence
from contextlib import suppress
from glob import glob
from importlib.util import find_spec
from pathlib import Path

import prefixlint
from prefixlint.cache.packing import digest
from prefixlint.catalog.loading import BUILT_IN

_LIBRARIES = ("genai_prices", "holidays", "jinja2", "libcst", "msgspec", "regex", "tiktoken", "yaml")
_DISTRIBUTIONS = (*(f"{name}-" for name in _LIBRARIES), "pyyaml-")


def cache_salt(extensions: Sequence[Path]) -> bytes:
    """Changes with any of them. The program's version is a part of its source."""
    source = _contents(Path(prefixlint.__file__).parent, ("**/*.py",))
    rules = (digest(*_contents(root, ("*.y*ml", "*/*.y*ml"))) for root in (BUILT_IN, *extensions))
    return digest(sys.version, _releases(), bool(os.environ.get("PREFIXLINT_DEBUG")), *source, *rules)


def _contents(root: Path, patterns: Sequence[str]) -> Iterator[str | bytes]:
    found = (glob(pattern, root_dir=root, recursive=True, include_hidden=True) for pattern in patterns)
    for name in sorted(name for names in found for name in names):
        yield name
        # Whoever needs the file reports what is wrong with it.
        if os.path.isfile(path := os.path.join(root, name)):
            with suppress(OSError), open(path, "rb") as file:
                yield file.read()


def _releases() -> list[str]:
    """The libraries' versions, from `.dist-info` names, since `importlib.metadata` is slow to import."""
    origins = (spec.origin for name in _LIBRARIES if (spec := find_spec(name)) and spec.origin)
    names: set[str] = set()
    for folder in {Path(origin).parent.parent for origin in origins}:
        with suppress(OSError):
            names.update(name for name in os.listdir(folder) if name.lower().startswith(_DISTRIBUTIONS))
    return sorted(names)
