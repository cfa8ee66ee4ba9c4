"""Recognising the calls that `rules/libraries/` describes."""

from __future__ import annotations

import re
from collections.abc import Sequence, Set
from fnmatch import fnmatchcase

from prefixlint.catalog.layouts import ModelCall
from prefixlint.catalog.libraries import Library, MessageType

_ALIAS = re.compile(r" as (\w+)")
_OWN_HTTP = re.compile(r"\b(_?(?:[a-z]+_)*(?:post|request|sse|http)(?:_[a-z]+)*)\(")
"""A project's own function for a request. It counts where it is handed a model's URL and a body."""


class Sdks:
    def __init__(self, libraries: Sequence[Library]) -> None:
        self.libraries = libraries
        self._spellings: dict[str, set[str]] = {}
        self.calls = [(library, call) for library in libraries for call in library.calls]
        self.packages = tuple(f"{package}." for library in libraries for package in library.packages)
        self.transparent = frozenset(name for library in libraries for name in library.transparent) - {"copy"}
        self.wrappers = frozenset(name for library in libraries for name in library.wrappers)
        self.pure = tuple(f"{name}." for library in libraries for name in library.pure)
        self.clients = {name: one for library in libraries for one in library.clients for name in one.names}
        self._bodies = [call for _, call in self.calls if call.keys]
        self.per_request = tuple(f"{name}." for library in libraries for name in library.per_request)
        self.getters = frozenset(name for library in libraries for name in library.getters)
        self.http_methods = frozenset(name for library in libraries for name in library.http)
        self.url_options = tuple(dict.fromkeys(name for library in libraries for name in library.url_options))
        self.platform_options = dict(row for library in libraries for row in library.platform_options.items())
        self.omitted = tuple(f".{name}" for library in libraries for name in library.omitted)
        self._built_in_tools = [pattern for library in libraries for pattern in library.built_in_tools]
        self.by_last_name: dict[str, list[tuple[Library, ModelCall]]] = {}
        for row in self.calls:
            for last in dict.fromkeys(
                name.rpartition(".")[2] for name in (*row[1].functions, *row[1].methods)
            ):
                self.by_last_name.setdefault(last, []).append(row)
        self._distinctive = sorted(
            {
                name
                for _, call in self.calls
                for name in call.methods
                if "." in name or (call.evidence and name != "completion")
            }
        )
        self._call_names = [
            ({package.rpartition(".")[2] for package in library.packages}, names)
            for library in libraries
            if (names := _call_names(library))
        ]
        self._url_endings = sorted(
            {
                ending.lstrip("/") if ending.count("/") > 1 else ending
                for _, call in self.calls
                for ending in call.url_endings
            }
        )
        copies = [copy for library in libraries for row in library.objects for copy in row.copies]
        self._first_arguments = {
            name: copy.positional[0] for copy in copies if copy.positional for name in copy.methods
        }
        self._headers = {call.header: call for _, call in self.calls if call.header}
        self._messages = {
            _short(name): kind for library in libraries for kind in library.messages for name in kind.names
        }

    def knows(self, name: str) -> bool:
        """Whether a dotted name is in the package of a listed library."""
        return f"{name}.".startswith(self.packages)

    def is_pure(self, name: str) -> bool:
        return f"{name}.".startswith(self.pure)

    def is_built_in_tool(self, kind: str) -> bool:
        return any(fnmatchcase(kind, pattern) for pattern in self._built_in_tools)

    def message_type(self, name: str) -> MessageType | None:
        return self._messages.get(_short(name))

    def matching(self, name: str, is_library: bool, keywords: set[str]) -> ModelCall | None:
        """The model call with this dotted name. On an unknown receiver, `keywords` must hold its evidence."""
        rows = self.by_last_name.get(name.rpartition(".")[2], ())
        for library, call in rows:
            is_own = is_library and f"{name}.".startswith(
                tuple(f"{package}." for package in library.packages)
            )
            if (is_library and name in call.functions) or (is_own and _ends_with(name, call.methods)):
                return call
        vouched = (call for _, call in rows if call.evidence and keywords.issuperset(call.evidence))
        return next((call for call in vouched if _ends_with(name, call.methods)), None)

    def patterns_for(self, text: str) -> list[re.Pattern[str]]:
        """Patterns that find the possible calls to a model in a module with this text."""
        return [re.compile(rf"{re.escape(name)}\s*[(,]") for name in self.spellings(text)]

    def spellings(self, text: str) -> set[str]:
        """The endings of the dotted names by which a module with this text may call a model."""
        if text not in self._spellings:
            self._spellings[text] = self._find_spellings(text)
        return set(self._spellings[text])

    def _find_spellings(self, text: str) -> set[str]:
        # No name holds a space, so each stretch between spaces need be searched only once.
        tokens = " ".join(set(text.split()))
        found = {ending for ending in self._distinctive if ending in tokens}
        imported: set[str] = set()
        for packages, names in self._call_names:
            if any(package in tokens for package in packages):
                imported |= names
        if written := {name for name in imported if name in tokens}:
            found |= written | aliases(written, text)
        if any(word in tokens for word in (*self._url_endings, *self._headers)):
            found |= self.http_methods | set(_OWN_HTTP.findall(tokens))
        return found | {
            f"{name}.{last}"
            for name in self.transparent
            if name in tokens
            for last in ("create", "parse", "stream")
        }

    def for_url(self, url: str, source: str) -> list[ModelCall]:
        """The model calls that an HTTP request to this URL can be. `source` is the sending module's text."""
        path = url.partition("?")[0].rstrip("/")
        found = [call for _, call in self.calls if call.url_endings and path.endswith(call.url_endings)]
        return found or [
            call
            for header, call in self._headers.items()
            if header in source and path.endswith(tuple(one[one.rfind("/") :] for one in call.url_endings))
        ]

    def named_in(self, text: str) -> list[ModelCall]:
        """The calls whose URL or header a module's text holds."""
        endings = [ending for ending in self._url_endings if ending in text]
        return [
            call
            for _, call in self.calls
            if (call.header and call.header in text)
            or any(one.endswith(tuple(endings)) for one in call.url_endings)
        ]

    def first_argument(self, method: str) -> str | None:
        """The name of the first argument of a method that configures a model, as `bind_tools` does."""
        return self._first_arguments.get(method)

    def for_keys(self, keys: Set[object]) -> ModelCall | None:
        """The model call whose body is a dict with these keys. Of several, the one that requires the most."""
        fitting = (call for call in self._bodies if all(key in keys for key in call.keys))
        return max(fitting, key=lambda call: len(call.keys), default=None)


def aliases(names: set[str], text: str) -> set[str]:
    """The aliases that `import ... as ...` gives to any of the names in the text."""
    endings = tuple(names)
    near = (found for found in _ALIAS.finditer(text) if text.endswith(endings, 0, found.start()))
    return {
        found[1]
        for found in near
        if re.split(r"\W", text[text.rfind("\n", 0, found.start()) + 1 : found.start()])[-1] in names
    }


def _call_names(library: Library) -> set[str]:
    """The last part of the name of each function and method of a library that calls a model."""
    functions = (name for call in library.calls for name in call.functions)
    # A method of a named class is called on an object, so only its own name is written.
    methods = (
        name for call in library.calls for name in call.methods if "." not in name or name[0].isupper()
    )
    return {name.rpartition(".")[2] for name in (*functions, *methods)}


def _short(name: str) -> str:
    """The top package and last name, so that a class matches whichever module it is imported from."""
    return f"{name.partition('.')[0]}.{name.rpartition('.')[2]}"


def _ends_with(name: str, endings: tuple[str, ...]) -> bool:
    return f".{name}".endswith(tuple(f".{ending}" for ending in endings))
