"""Which model, on which platform, a request goes to."""

from __future__ import annotations

from collections.abc import Iterable
from contextlib import suppress
from urllib.parse import urlsplit

from prefixlint.catalog.layouts import Layout
from prefixlint.catalog.libraries import Object
from prefixlint.interpreter import conditions, text
from prefixlint.interpreter.values import MISSING, Const, Value
from prefixlint.requests.frameworks import described, options
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics.draft import Draft


def model_of(w: PieceWriter, layout: Layout, root: Value) -> tuple[Value, list[tuple[Layout, Value]]]:
    """The model's name, and the objects on the way to it with their arguments, the innermost first."""
    for path in layout.model:
        value = options.at(w, root, path)
        given = [one for one in w.m.options(value) if not (isinstance(one, Const) and one.value is None)]
        for one in given:
            if (inner := described.object_of(w.m, one)) and isinstance(inner.row, Object):
                name, holders = model_of(w, inner.row, inner.as_dict(w.m))
                return name, [*holders, (layout, root)]
        if given:
            return value, [(layout, root)]
    return MISSING, [(layout, root)]


def platform_of(
    w: PieceWriter, holders: Iterable[tuple[Layout, Value]], default: str | None = None
) -> str | None:
    """The platform that a URL or an option names, or else `default`, that of the client's class."""
    m, providers, sdks = w.m, w.m.world.providers, w.m.world.sdks
    for layout, root in holders:
        default = default or layout.platform
        urls = [url for name in sdks.url_options for url in m.options(options.at(w, root, name))]
        for url in filter(text.is_text, urls):
            if platform := providers.platform_for_url(Draft(m, url).text):
                # One `base_url` setting serves all of a project's adapters. Its default is for one.
                if len(urls) > 1 and default == "anthropic":
                    return default
                is_borrowed = (
                    len(urls) > 1 and default == "openai" and providers.platforms[platform].unmarked_endpoints
                )
                return None if is_borrowed else platform
        for path in layout.provider:
            name = options.word(m, m.force(options.at(w, root, path)))
            for platform, facts in providers.platforms.items():
                if name == platform or name in facts.prefixes:
                    return platform
        for name, platform in sdks.platform_options.items():
            if conditions.truth(m, options.at(w, root, name)):
                return platform
        if default == "openai" and any(conditions.truth(m, url) is not False for url in urls):
            # Many servers speak this API. Only the model's name says which this is.
            return None
    return default


def unknown_host(w: PieceWriter, holders: Iterable[tuple[Layout, Value]]) -> str:
    """The host of a base URL that is spelt out, where it belongs to no known platform."""
    for _, root in holders:
        given = (options.at(w, root, name) for name in w.m.world.sdks.url_options)
        for url in filter(None, (text.literal(w.m, value) for value in given)):
            with suppress(ValueError):
                return "" if w.m.world.providers.platform_for_url(url) else urlsplit(url).hostname or ""
    return ""


def service_tier(w: PieceWriter, layout: Layout, root: Value) -> str | None:
    """The tier whose rates apply, unless it is the standard one."""
    paths = (*layout.settings.get("service_tier", ()), *layout.settings.get("speed", ()))
    named = (text.literal(w.m, options.at(w, root, path)) for path in paths)
    return layout.service_tier or next((name for name in named if name in ("flex", "priority", "fast")), None)
