"""Decides which file of the project an import means, without knowing `sys.path`.

The danger is taking a project's `providers/openai.py` for the installed `openai`. So a folder counts as a
place to import from only if the layout, or the way the project imports it, says that it is one.
"""

from __future__ import annotations

import os
import posixpath
import re
import sys
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

_SOURCE_FOLDERS = ("src", "lib")
_RELATIVE_IMPORT = re.compile(r"^[ \t]*from +\.", re.MULTILINE)


class ImportResolver:
    """Maps imports to locations. A location is a module's file, or a namespace package's folder."""

    def __init__(
        self,
        root: Path,
        sources: Sequence[str],
        text_of: Callable[[str], str],
        mentioning: Callable[[str], list[str]],
    ) -> None:
        self._text_of = text_of
        self._mentioning = mentioning
        self._files = {path for path in sources if path.endswith(".py")}
        self._folders = {folder for path in self._files for folder in _folders_above(path)}
        self._holders: dict[str, set[str]] = {}
        for path in self._files | self._folders:
            folder, name = posixpath.split(path)
            self._holders.setdefault(name.removesuffix(".py"), set()).add(folder)
        self._imported: dict[str, bool] = {}
        self.root_name = [root.name]
        while "__init__.py" in self._files and os.path.isfile((root := root.parent) / "__init__.py"):
            self.root_name.insert(0, root.name)
            if root == root.parent:
                break

    def name_of(self, location: str) -> str:
        """The dotted name by which the module at a location is imported."""
        parts = re.sub(r"\.(?:py|ipynb)$", "", location).split("/")
        packages = [folder for folder in _folders_above(location) if self._is_package(folder)]
        if "" in packages:
            parts = self.root_name + parts
        elif packages:
            parts = parts[packages[-1].count("/") :]
        elif "src" in parts[:-1]:
            parts = parts[parts.index("src") + 1 :]
        return ".".join(parts[:-1] if parts[-1] == "__init__" else parts)

    def locate(self, dotted: str, importer: str, level: int) -> str | None:
        """The location that an import in the file `importer` refers to. None if it is not in the project."""
        parts = dotted.split(".") if dotted else []
        if level:
            # A namespace package is its own folder.
            folders = [importer] * (importer in self._folders) + list(_folders_above(importer))
            return self._below(folders[level - 1], parts) if level <= len(folders) else None
        if not parts:
            return None
        for base in self._bases(parts, importer):
            if location := self._below(base, parts):
                return location
        prefix = len(self.root_name)
        if parts[:prefix] == self.root_name and (self._is_package("") or self._uses("", parts, importer)):
            return self._below("", parts[prefix:])
        return None

    def _below(self, base: str, parts: Sequence[str]) -> str | None:
        stem = posixpath.join(base, *parts) if parts else base
        if self._is_package(stem):
            return posixpath.join(stem, "__init__.py")
        if parts and f"{stem}.py" in self._files:
            return f"{stem}.py"
        return stem if stem in self._folders else None

    def _is_package(self, folder: str) -> bool:
        return posixpath.join(folder, "__init__.py") in self._files

    def _bases(self, parts: list[str], importer: str) -> Iterator[str]:
        """The folders that may hold the first name of an absolute import, nearest first."""
        above = list(_folders_above(importer))

        def distance(base: str) -> tuple[int, int, str]:
            shared = next(folder for folder in (base, *_folders_above(base)) if folder in above)
            return above.index(shared), len(base), base

        name = parts[0]
        for base in sorted(self._holders.get(name, ()), key=distance):
            location = self._below(base, [name])
            if location is None or (name in sys.stdlib_module_names and base != above[0]):
                continue
            if location in self._folders:
                # Any installed package wins over a folder without `__init__.py`.
                plausible = self._uses(location, parts, importer)
            elif location.endswith("/__init__.py"):
                plausible = base in above or _is_source_folder(base) or not self._is_imported(base)
            else:
                reachable = base in above or _is_source_folder(base)
                plausible = reachable and not _imports(self._text_of(location), name)
            if plausible and self._may_be_on_path(base, name, importer, base in above):
                yield base

    def _may_be_on_path(self, base: str, name: str, importer: str, holds_importer: bool) -> bool:
        """Whether `base` can be on `sys.path`. A folder in a package can only be so for its own scripts."""
        # An `__init__.py` left in the root does not turn every folder below it into a package.
        in_package = any(self._is_package(folder) for folder in _folders_above(base) if folder)
        if not in_package and not self._is_package(base):
            return True
        if not holds_importer or name in sys.stdlib_module_names:
            return False
        if in_package and "__main__" not in self._text_of(importer):
            return False
        return not self._is_imported(base)

    def _is_imported(self, folder: str) -> bool:
        """Whether the project imports the folder as a package, by its name or from within it."""
        if folder not in self._imported:
            name = posixpath.basename(folder) or self.root_name[-1]
            by_name = re.compile(rf"^[ \t]*(?:from|import) +[\w.]*\b{re.escape(name)}\b", re.MULTILINE)
            inside = (path for path in self._files if posixpath.dirname(path) == folder)
            self._imported[folder] = any(
                by_name.search(self._text_of(path)) for path in self._mentioning(name)
            ) or any(_RELATIVE_IMPORT.search(self._text_of(path)) for path in inside)
        return self._imported[folder]

    def _uses(self, folder: str, parts: list[str], importer: str) -> bool:
        """Whether the importer takes a module from this package that the folder really contains."""
        children = parts[1:2]
        if not children:
            name = re.escape(parts[0])
            pattern = rf"(?:from|import) +{name}\.(\w+)|from +{name} +import +(\([^)]*|.*)"
            uses = re.findall(pattern, self._text_of(importer))
            children = re.findall(r"\w+", " ".join(child or names for child, names in uses))
        return any(folder in self._holders.get(child, ()) for child in children)


def _folders_above(path: str) -> Iterator[str]:
    """The folders that contain a path, nearest first. The root is the empty string."""
    while path:
        path = posixpath.dirname(path)
        yield path


def _is_source_folder(folder: str) -> bool:
    return posixpath.basename(folder) in _SOURCE_FOLDERS


def _imports(text: str, name: str) -> bool:
    """Whether the text imports `name`. A module that imports its own name wraps the library of that name."""
    return re.search(rf"(?m)^[ \t]*(?:from|import) +{re.escape(name)}\b", text) is not None
