"""The file of accepted findings: JSON, sorted by file, one record for each fingerprint."""

import os
from collections.abc import Iterable
from pathlib import Path

import msgspec
from msgspec import Struct, field
from msgspec.structs import asdict, replace

from prefixlint.errors import UserError
from prefixlint.files import write_atomically
from prefixlint.findings.secrets import masked
from prefixlint.findings.uses import Use
from prefixlint.model.lifetime import Cadence
from prefixlint.model.report import Severity

VERSION = 1


class _Entry(Struct, omit_defaults=True):
    made: str
    code: str
    placed: str
    sent: str
    severity: Severity
    line: str
    prompt: str
    words: str = ""
    tokens: int | None = None
    cadence: Cadence | None = None
    log_only: bool = False
    is_legacy: bool = field(default=True, name="legacy")
    """0.1.0 wrote no such key."""


class _Record(Struct):
    rule: str
    uses: list[_Entry]


class _Header(Struct, rename={"version": "prefixlint-baseline"}):
    version: int


class _File(_Header):
    findings: dict[str, _Record]


def read_baseline(path: Path) -> list[Use]:
    try:
        text = path.read_text(encoding="utf-8-sig")
        version = msgspec.json.decode(text, type=_Header).version
        if version != VERSION:
            raise UserError(
                f"{path} is a version {version} baseline, and this prefixlint reads version {VERSION}"
            )
        records = msgspec.json.decode(text, type=_File).findings
    except FileNotFoundError as error:
        raise UserError(f"no baseline at {path}; make one with --write-baseline") from error
    except OSError as error:
        raise UserError(f"cannot read the baseline {path}: {error.strerror}") from error
    except UnicodeError as error:
        raise UserError(f"the baseline {path} is not UTF-8 text; save it as UTF-8") from error
    except (msgspec.DecodeError, RecursionError) as error:
        cause = "it has merge conflict markers" if "\n<<<<<<< " in f"\n{text}" else error
        raise UserError(
            f"{path} is damaged or is not a baseline ({cause}); repair it, or delete it and write a new one"
        ) from error
    return [
        Use(rule=record.rule, fingerprint=fingerprint, **asdict(replace(entry, code=masked(entry.code))))
        for fingerprint, record in records.items()
        for entry in record.uses
    ]


def read_if_present(path: Path) -> list[Use]:
    """The uses in the baseline that a write would replace. Empty for a missing or empty file.

    A file that is no baseline is an error, so that a mistyped path overwrites nothing.
    """
    return read_baseline(path) if os.path.isfile(path) and os.path.getsize(path) else []


def write_baseline(path: Path, uses: Iterable[Use]) -> None:
    records: dict[str, _Record] = {}
    for use in sorted(uses, key=lambda use: (use.made, use)):
        record = records.setdefault(use.fingerprint, _Record(use.rule, []))
        record.uses.append(msgspec.convert(use, _Entry, from_attributes=True))
    write_atomically(path, msgspec.json.format(msgspec.json.encode(_File(VERSION, records))) + b"\n")
