"""Where a call or an object takes the parts of a request.

A *path* names an argument, with dots for what is nested in it: `config.tools`. `*` is a list's first item.
A method's arguments include those of the calls that made its receiver, so `chats.create(config=...)` supplies
`config` to `send_message`. An object's paths start at its constructor's arguments, and `run` holds those of
the call that runs it.
"""

from typing import Literal

from msgspec import field

from prefixlint.catalog.loading import BUILT_IN, Facts
from prefixlint.model.caching import MarkerKey, Setting
from prefixlint.model.lifetime import Cadence
from prefixlint.model.request import MarkerPlace

Dialect = Literal["jinja", "handlebars", "semantic-kernel", "braces", "f-string", "double-braces", "dollar"]
"""`f-string` is `braces` with doubled braces as escapes and with format specs, as LangChain's files have.
`double-braces` has `{{x}}` and nothing else."""


class Condition(Facts, frozen=True):
    """A test on a call's arguments. A bare path in the YAML means that it is given and not false."""

    path: str = ""
    one_of: tuple[str, ...] = ()
    """Its text, or the name of its enum member, in lower case."""
    holds: tuple[str, ...] = ()
    """It is, or lists, an object of one of these classes or a function with one of these decorators."""
    at_least: int | None = None
    """It is a number, and no less than this. One that is not seen may be."""
    if_unseen: bool = False
    """It may also be met where the argument could be among those that are not seen."""
    mentions: tuple[str, ...] = ()
    """In place of a path: some source of the project has one of these words."""


Conditions = tuple[str | Condition, ...]
"""Met if any of them is."""


class Injection(Facts, frozen=True):
    """A changing value that the library makes itself."""

    rule: str
    what: str
    """A noun phrase for messages: `the time`."""
    changes: Cadence = "request"
    format: str = ""
    """The path to a `strftime` format. Where that is given, it decides how often the value changes."""
    advice: str = ""
    platform: str | None = None
    """The only platform on which it is made."""

    def __post_init__(self) -> None:
        if not (BUILT_IN / f"{self.rule}.yaml").is_file():
            raise ValueError(f"{self.rule} is no rule of prefixlint's")


class Part(Facts, frozen=True):
    """One part of a request. A bare path in the YAML is short for a part with only that `path`."""

    path: str = ""
    decorator: str = ""
    """In place of a path: the functions that this method decorates. Conditions read its arguments."""
    holds: tuple[str, ...] = ()
    """Keeps the members of the list at `path` that are of these classes, or have these decorators."""
    inner: str = ""
    """A path within each member, or within each field of a class."""
    only: Literal["text", "functions"] | None = None
    called: Literal["request", "conversation"] = "request"
    """How often a function that stands here is called for its text."""
    syntax: tuple[Dialect, ...] = ()
    """Text that stands here is a template."""
    fills_results: bool = False
    """Text that a function here returns is a template too."""
    text: str = ""
    """Words that the library writes ahead of the value."""
    built_in: bool = False
    """The library or the server adds fixed text here, which is not known."""
    injects: Injection | None = None
    history: bool | Literal["steps"] = False
    """Earlier turns: those at `path` if it is given. `steps` are only those that this object has added."""
    remembers: tuple[str, ...] = ()
    """The arguments by which `steps` start with turns that are stored outside the object."""
    continues: bool = False
    """In a list of messages, this part is appended to the previous message."""
    breakpoint: bool = False
    when: Conditions = ()
    unless: Conditions = ()


Parts = tuple[str | Part, ...]


class Plugin(Facts, frozen=True):
    """An object whose members a template can name, as in `{{time.now}}`."""

    name: str
    members: dict[str, Injection]


class Conflict(Facts, frozen=True):
    """Arguments that the API rejects when they are given together."""

    path: str
    excludes: tuple[str, ...]
    advice: str


class RoutingKey(Facts, frozen=True):
    """An argument that picks the cache when no cache key is given, on models with no message boundaries."""

    path: str
    platforms: tuple[str, ...]


class Layout(Facts, frozen=True):
    """Which arguments make up a request, in the order in which they are sent."""

    platform: str | None = None
    """A file name in `rules/providers/`."""
    provider: tuple[str, ...] = ()
    """Paths to the name of the platform."""
    model: tuple[str, ...] = ("model",)
    """Paths to the model's name, or to an object that has one. The first that is given counts."""
    default_model: str = ""
    """What the library uses when no model is given."""
    tools: Parts = ()
    schema: tuple[str, ...] = ()
    system: Parts = ()
    history: tuple[str, ...] = ()
    """Arguments that stand for earlier turns held elsewhere, such as `previous_response_id`."""
    messages: Parts = ()
    """A list of messages, or the text of one user message."""
    variables: tuple[str, ...] = ()
    """Paths to the mappings that fill slots. A later mapping overrides an earlier one."""
    plugins: tuple[Plugin, ...] = ()
    cache_key: Parts = ()
    routing_key: RoutingKey | None = None
    settings: dict[Setting, tuple[str, ...]] = field(default_factory=dict)
    """Paths to the options that some providers count as a part of the prefix. `**` is each item of a list."""
    conflicts: tuple[Conflict, ...] = ()
    service_tier: str | None = None
    """The rates at which every such call is charged, such as `batch`."""
    stops_writes: Conditions = ()
    """Options under which the provider stores nothing."""
    marker_places: dict[MarkerKey, tuple[MarkerPlace, ...]] = field(default_factory=dict)
    """Where the API reads each key that it takes as a marker. If none is listed, every marker counts."""
    rejects_other_keys: bool = False
    """A marker that is not listed there fails the request, and is not just ignored."""
    converts_markers: bool = False
    """The library rewrites markers into the model's own, and drops those that would fail."""
    marker_option: str = ""
    """How to have the library place markers, as a phrase to follow "use"."""
    marker: tuple[str, ...] = ()
    """A request-level marker that stands for one on the last block."""
    injection_points: str = ""
    """The path to a list of the places at which the library adds markers, in LiteLLM's form."""
    adds_markers: Conditions = ()
    """Options that have the library place markers itself."""
    marks_opening: Conditions = ()
    """Options that have it mark only the tools or instructions. They add nothing to a marker that is seen."""
    needs_markers: Conditions = ()
    """Options under which nothing is cached without a marker."""
    may_be_marked: bool = False
    """The library always places markers, or other code may."""
    stored: bool = False
    """The server keeps this text for later requests, and caches it itself."""

    @property
    def takes_steps(self) -> bool:
        """Whether the library sends the same opening again and again, with a history that it adds to."""
        return any(isinstance(part, Part) and part.history == "steps" for part in self.messages)


class Client(Facts, frozen=True):
    names: tuple[str, ...]
    """Dotted names of constructors."""
    platform: str | None = None
    """A file name in `rules/providers/`. A `base_url` argument overrides it."""
    positional: tuple[str, ...] = ()


class ModelCall(Layout, frozen=True):
    """A call that sends a request to a model, and how to recognise it."""

    functions: tuple[str, ...] = ()
    """Full dotted names of functions or constructors."""
    methods: tuple[str, ...] = ()
    """Endings of a dotted name, on anything that comes from one of the library's `packages`."""
    evidence: tuple[str, ...] = ()
    """Keywords that identify `methods` on a receiver of unknown origin. An HTTP body needs them too."""
    positional: tuple[str, ...] = ()
    """Names for the positional arguments."""
    url_endings: tuple[str, ...] = ()
    """An HTTP request to a URL that ends so has this call's arguments as its body."""
    header: str = ""
    """In a module that names this header, the last word of such a URL is enough."""
    keys: tuple[str, ...] = ()
    """A dict that is written out with all these keys is such a body, wherever it is sent."""
    body: tuple[str, ...] = ()
    """Paths to the request, when it is nested in an argument. The other paths then start there."""
