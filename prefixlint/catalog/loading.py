"""Reading the YAML of `rules/`, and of the folders that `extend-rules` names."""

from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TypeVar

import msgspec

from prefixlint.cache.memory import remembered
from prefixlint.errors import UserError

T = TypeVar("T")

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel holds the rules inside the package; a checkout holds them beside it.
BUILT_IN = _PACKAGE / "_rules" if (_PACKAGE / "_rules").is_dir() else _PACKAGE.parent / "rules"


class Facts(msgspec.Struct, frozen=True, forbid_unknown_fields=True, rename="kebab", kw_only=True):
    """The base of every record in `rules/`."""


def read_folder(folder: str, schema: type[T], extensions: Sequence[Path]) -> Iterator[tuple[str, T]]:
    """Each file's stem and validated content: the built-in files first, then the user's."""
    if not any((BUILT_IN / folder).glob("*.yaml")):
        raise UserError(f"this installation is incomplete: no rules in {BUILT_IN / folder}")
    for root in (BUILT_IN, *extensions):
        for path in sorted((root / folder).glob("*.y*ml")):
            yield path.stem, read_file(path, schema)


def read_file(path: Path, schema: type[T]) -> T:
    """The validated content of one YAML file. Raises `UserError` if it does not fit the schema."""
    # The cache is void once any file of rules changes, so the path is enough of a key.
    return remembered("catalog", (path, schema), schema, lambda: _validated(path, schema))


def _validated(path: Path, schema: type[T]) -> T:
    import yaml

    try:
        content = yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
        return msgspec.convert(content, schema)
    except (OSError, yaml.YAMLError, msgspec.ValidationError) as error:
        raise UserError(f"{path}: {' '.join(str(error).split())}") from error
