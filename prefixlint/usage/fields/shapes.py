"""Finding the fields of a record.

Names are matched once for each shape of record, which is its keys and the types of its values. The many
records that share a shape then cost a few lookups each.
"""

import json
from collections.abc import Callable, Sequence
from operator import itemgetter
from typing import Any

from prefixlint.usage.fields.counts import MAX_COUNT, NO_VALUE
from prefixlint.usage.fields.layouts import Field, RecordLayout, find_layout
from prefixlint.usage.fields.vocabulary import ENCLOSING, Vocabulary, fold

# Logs have a handful of shapes, unless data is used as keys. Then what was learnt is dropped at this size.
MAX_SHAPES = 5_000

_COUNT_DIGITS = len(str(MAX_COUNT))


class _Object:
    """What is wanted from an object that has certain keys, at one path."""

    __slots__ = ("children", "fields", "pick")

    def __init__(self, path: str, keys: Sequence[str], vocabulary: Vocabulary) -> None:
        paths = {key: path + fold(key) for key in keys if fold(key)}
        wanted = [key for key in paths if vocabulary.is_field(paths[key])]
        self.fields = [(paths[key], key) for key in wanted]
        self.pick: Callable[[dict[str, Any]], Sequence[Any]] = (
            itemgetter(*wanted) if len(wanted) > 1 else lambda found: [found[key] for key in wanted]
        )
        self.children: list[tuple[str, str, dict[tuple[str, ...], _Object]]] = [
            (key, paths[key], {}) for key in paths if vocabulary.leads_to_field(paths[key])
        ]


class Shapes:
    def __init__(self, vocabulary: Vocabulary) -> None:
        self._vocabulary = vocabulary
        self._roots: dict[tuple[str, ...], _Object] = {}
        self._layouts: dict[tuple[object, ...], RecordLayout | None] = {}
        self._learnt = 0

    def read(self, record: dict[str, Any]) -> tuple[RecordLayout | None, list[Any]]:
        """The record's layout, or None if it has neither counts nor a body, and the values it indexes."""
        objects: list[_Object] = []
        values: list[Any] = []
        self._walk(record, "", self._roots, objects, values)
        while True:
            try:
                layout = self._layouts[(*objects, *map(type, values))]
            except KeyError:
                layout = self._learn(objects, values)
            for index in layout.loose if layout else ():
                text = values[index]
                if type(text) is str and text.isdecimal() and len(text) < _COUNT_DIGITS:
                    values[index] = int(text)
                elif str(text).strip().lower() in NO_VALUE:
                    # `N/A` in place of a count makes another shape, as a null does.
                    values[index] = None
                    break
            else:
                values.append(None)
                return layout, values

    def _walk(
        self,
        found: dict[str, Any],
        path: str,
        known: dict[tuple[str, ...], _Object],
        objects: list[_Object],
        values: list[Any],
    ) -> None:
        try:
            wanted = known[(*found,)]
        except KeyError:
            self._make_room()
            wanted = known[(*found,)] = _Object(path, list(found), self._vocabulary)
        objects.append(wanted)
        values += wanted.pick(found)
        for key, inner_path, inner_known in wanted.children:
            inner = found[key]
            kind = type(inner)
            if kind is not dict:
                if not inner or kind is int or (kind is str and inner[0] != "{"):
                    continue
                is_stream = kind is list and inner_path.endswith(self._vocabulary.names.streams)
                inner = _merged(inner) if is_stream else _as_object(inner)
            if inner:
                self._walk(inner, inner_path, inner_known, objects, values)

    def _learn(self, objects: list[_Object], values: list[Any]) -> RecordLayout | None:
        self._make_room()
        named = (field for each in objects for field in each.fields)
        fields = [
            Field(index, path, key, type(value))
            for index, ((path, key), value) in enumerate(zip(named, values, strict=True))
            if value is not None
        ]
        layout = self._layouts[(*objects, *map(type, values))] = find_layout(fields, self._vocabulary)
        return layout

    def _make_room(self) -> None:
        self._learnt += 1
        if self._learnt > MAX_SHAPES:
            self._roots.clear()
            self._layouts.clear()
            self._learnt = 0

    def members(self, record: object) -> list[Any]:
        """The records in a list or a page of results. Each is given the page's fields, such as its day."""
        if not isinstance(record, dict):
            return record if isinstance(record, list) else []
        collections = self._vocabulary.names.collections
        lists = [key for key, value in record.items() if type(value) is list and fold(key) in collections]
        if not lists:
            return []
        page = {key: value for key, value in record.items() if key not in lists}
        return [within(page, member) for key in lists for member in record[key]]


def within(outer: dict[str, Any], record: Any) -> Any:
    """The record, with the fields of the page or session around it under `ENCLOSING`."""
    return {**record, ENCLOSING: outer} if type(record) is dict else record


def _merged(events: list[Any]) -> dict[str, Any]:
    """The events of a streamed reply as one object. Counts are cumulative, so the last of each is kept."""
    reply: dict[str, Any] = {}
    for event in events:
        if type(event) is dict:
            _update(reply, event.get("message") if event.get("type") == "message_start" else event)
    reply.pop("type", None)
    return reply


def _update(whole: dict[str, Any], part: Any) -> None:
    for key, value in part.items() if type(part) is dict else ():
        if type(value) is dict and type(whole.get(key)) is dict:
            _update(whole[key], value)
        elif value is not None:
            whole[key] = value


def _as_object(value: Any) -> dict[str, Any] | None:
    """An object that is written as JSON in a string, or as a list of keys and values."""
    if type(value) is str:
        try:
            decoded: dict[str, Any] = json.loads(value)
        except ValueError:
            return None
        return decoded
    if type(value) is not list or type(value[0]) is not dict:
        return None
    items = [item for item in value if type(item) is dict]
    if "ttl" in value[0]:
        # Bedrock's split of the cache writes.
        return {str(item.get("ttl")): item.get("inputTokens") for item in items}
    if "modality" in value[0]:
        # Gemini's split into text, audio and so on.
        return {str(item.get("modality")): item.get("tokenCount", item.get("token_count")) for item in items}
    if "key" in value[0]:
        # OTLP's attributes, whose values are tagged with their type.
        tagged = ((str(item.get("key")), item.get("value")) for item in items)
        return {key: next(iter(v.values()), None) if type(v) is dict else v for key, v in tagged}
    return None
