"""TOML with sites: `tomllib` gives the values, and a scan of the text finds where each is written."""

import re
import tomllib

from prefixlint.source import ir
from prefixlint.templates.source import Lines, TemplateError, check_nesting

KeyPath = tuple[str | int, ...]

_TOKEN = re.compile(
    r'''(?:\s++|\#[^\n]*+)*+(
        """(?:[^"\\]++|\\.|"(?!""))*+"{3,5} | \'\'\'(?:[^']++|'(?!''))*+'{3,5}
      | "(?!"")(?:[^"\\\n]++|\\.)*+" | '(?!'')[^'\n]*+'
      | \d{4}-\d\d-\d\d[ ]\d\d:[\w:+.-]++ | [\w:+.-]++ | . | \Z)''',
    re.DOTALL | re.VERBOSE,
)


def parse_toml(lines: Lines) -> ir.Expr:
    # The scan goes first because it limits nesting, which `tomllib` does not.
    scan = _Scan(lines.text)
    try:
        scan.document()
        content = tomllib.loads(lines.text)
    except ValueError as error:
        raise TemplateError(str(error)) from error

    def lower(value: object, path: KeyPath, around: tuple[int, int]) -> ir.Expr:
        span = scan.values.get(path) or scan.keys.get(path, around)
        site = lines.locate(*span)
        if isinstance(value, dict):
            keys = [ir.Constant(lines.locate(*scan.keys.get((*path, key), span)), key) for key in value]
            values = [lower(item, (*path, key), span) for key, item in value.items()]
            return ir.DictDisplay(site, tuple(zip(keys, values, strict=True)))
        if isinstance(value, list):
            return ir.Display(
                site, "list", tuple(lower(item, (*path, n), span) for n, item in enumerate(value))
            )
        return ir.Constant(site, value if isinstance(value, str | int | float) else str(value))

    return lower(content, (), (0, len(lines.text)))


class _Scan:
    """Finds the span of each key and value. It is lenient, and leaves errors to `tomllib`."""

    def __init__(self, text: str) -> None:
        self.keys: dict[KeyPath, tuple[int, int]] = {}
        self.values: dict[KeyPath, tuple[int, int]] = {}
        self._last_index: dict[KeyPath, int] = {}
        self._tokens = _TOKEN.finditer(text)
        self._token = next(self._tokens)

    def _take(self) -> re.Match[str]:
        token = self._token
        # Reading on past a quote that never closes would search the rest of the file again and again.
        self._token = self._token if token[1] in ("'", '"') else next(self._tokens, token)
        return token

    def _before(self, *closers: str) -> bool:
        return self._token[1] not in ("", "'", '"', *closers)

    def document(self) -> None:
        table: KeyPath = ()
        while self._before():
            if self._token[1] != "[":
                self._pair(table)
                continue
            self._take()
            is_array = self._token[1] == "[" and bool(self._take())
            table = self._key((), "]")
            if is_array:
                self._take()
                self._last_index[table] = self._last_index.get(table, -1) + 1
                table = (*table, self._last_index[table])

    def _key(self, path: KeyPath, closer: str) -> KeyPath:
        while self._before(closer):
            token = self._take()
            quoted = token[1][0] in "'\""
            for name in (
                [tomllib.loads(f"k={token[1]}")["k"]] if quoted else filter(None, token[1].split("."))
            ):
                if path in self._last_index:
                    path = (*path, self._last_index[path])
                path = (*path, name)
                check_nesting(len(path))
                self.keys.setdefault(path, token.span(1))
        self._take()
        return path

    def _pair(self, table: KeyPath) -> None:
        path = self._key(table, "=")
        if len(path) > len(table):
            self._value(path)

    def _value(self, path: KeyPath) -> None:
        check_nesting(len(path))
        first = last = self._take()
        if closer := {"[": "]", "{": "}"}.get(first[1]):
            count = 0
            while self._before(closer):
                if self._token[1] == ",":
                    self._take()
                elif closer == "}":
                    self._pair(path)
                else:
                    self._value((*path, count))
                    count += 1
            last = self._take()
        start = first.start(1)
        if first[1].startswith(('"""\n', "'''\n")):
            # TOML drops this line break, so the content starts on the next line.
            start += len('"""\n')
        self.values[path] = (start, last.end())
