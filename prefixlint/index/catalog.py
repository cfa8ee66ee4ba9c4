"""The facts of `rules/`, in the form in which the index and the interpreter look them up."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

from prefixlint.catalog.libraries import load_libraries
from prefixlint.catalog.rules import load_rules
from prefixlint.catalog.sdks import Sdks
from prefixlint.index.frameworks import Frameworks
from prefixlint.index.sources import Sources


class Catalog(NamedTuple):
    sources: Sources
    sdks: Sdks
    frameworks: Frameworks


@cache
def catalog_for(extensions: tuple[Path, ...]) -> Catalog:
    libraries = load_libraries(extensions)
    return Catalog(Sources(load_rules(extensions)), Sdks(libraries), Frameworks(libraries))
