"""Where SDKs, frameworks and the user's own wrappers take prompt content.

A *path* names an argument, with dots for what is nested in it: `config.tools`. `*` is each item of a list.
A method's arguments include those of the calls that made its receiver, so `chats.create(config=...)` supplies
`config` to `send_message`.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from prefixlint.catalog.loading import Facts, read_folder


class Client(Facts, frozen=True):
    names: tuple[str, ...]
    """Dotted names of constructors."""
    platform: str | None = None
    """A file name in `rules/providers/`. A `base_url` argument overrides it."""


class ModelCall(Facts, frozen=True):
    functions: tuple[str, ...] = ()
    """Full dotted names of functions or constructors."""
    methods: tuple[str, ...] = ()
    """Endings of a dotted name, on anything that comes from one of the library's `packages`."""
    evidence: tuple[str, ...] = ()
    """Keywords that make `methods` count on a receiver of unknown origin too. All must be present."""
    positional: tuple[str, ...] = ()
    """Names for the positional arguments."""
    platform: str | None = None
    url_endings: tuple[str, ...] = ()
    """An HTTP request to a URL that ends so has this call's arguments as its body."""
    body: tuple[str, ...] = ()
    """Paths to the request, when it is nested in an argument. The paths below then start there."""
    model: tuple[str, ...] = ("model",)
    tools: tuple[str, ...] = ()
    schema: tuple[str, ...] = ()
    system: tuple[str, ...] = ()
    """In the order in which they are sent."""
    history: tuple[str, ...] = ()
    """Arguments that stand for earlier turns held elsewhere, such as `previous_response_id`."""
    messages: tuple[str, ...] = ()
    """A list of messages, or the text of one user message. In the order in which they are sent."""
    cache_key: tuple[str, ...] = ()
    marker: tuple[str, ...] = ()
    """A request-level marker that stands for one on the last block."""
    adds_markers: tuple[str, ...] = ()
    """Options that have the library place markers itself."""


class MessageType(Facts, frozen=True):
    names: tuple[str, ...]
    """Dotted names of constructors. They match from any module of the same top-level package."""
    role: str | None = None
    """None where the role is an argument."""
    positional: tuple[str, ...] = ()


class Library(Facts, frozen=True):
    source: str = ""
    """The release whose source was read."""
    checked: str = ""
    """The date on which it was read."""
    packages: tuple[str, ...] = ()
    """Import names."""
    clients: tuple[Client, ...] = ()
    calls: tuple[ModelCall, ...] = ()
    messages: tuple[MessageType, ...] = ()
    wrappers: tuple[str, ...] = ()
    """Functions that return their first argument, as far as a prompt is concerned."""
    transparent: tuple[str, ...] = ()
    """Attributes that leave the rest of a dotted name as it is, such as `with_raw_response`."""
    pure: tuple[str, ...] = ()
    """Starts of dotted names whose results depend only on their arguments and on the deployment."""
    http: tuple[str, ...] = ()
    """For an HTTP client, the methods that send a request."""


@cache
def load_libraries(extensions: Sequence[Path] = ()) -> tuple[Library, ...]:
    return tuple(library for _, library in read_folder("libraries", Library, extensions))
