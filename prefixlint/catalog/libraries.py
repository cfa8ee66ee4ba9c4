"""Where SDKs, frameworks and the user's own wrappers take prompt content.

A *path* names an argument, with dots for what is nested in it: `config.tools`. `*` is a list's first item.
A method's arguments include those of the calls that made its receiver, so `chats.create(config=...)` supplies
`config` to `send_message`. An object's paths start at its constructor's arguments, and `run` holds those of
the call that runs it.
"""

from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Literal

from msgspec import field
from msgspec.structs import replace

from prefixlint.catalog.loading import BUILT_IN, Facts, read_folder
from prefixlint.model.lifetime import Cadence

Syntax = Literal["jinja", "handlebars", "semantic-kernel", "braces", "f-string", "double-braces", "dollar"]


class Condition(Facts, frozen=True):
    """A bare path stands for a condition with no other key: the argument is given, and is not false."""

    path: str = ""
    one_of: tuple[str, ...] = ()
    """Its text, or the name of its enum member, in lower case."""
    holds: tuple[str, ...] = ()
    """It is, or lists, an object of one of these classes or a function with one of these decorators."""
    at_least: int | None = None
    """It is a number, and no less than this."""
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
    """One stretch of a request. A bare path stands for a part with no other key."""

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
    syntax: tuple[Syntax, ...] = ()
    """Text that stands here is a template."""
    fills_results: bool = False
    """So is the text that a function returns."""
    text: str = ""
    """Words that the library writes ahead of the value."""
    built_in: bool = False
    """Fixed text of the library's own, or on the server, that is not read."""
    injects: Injection | None = None
    history: bool = False
    """Earlier turns: those at `path` if it is given."""
    continues: bool = False
    """Among messages, it is more text for the last one."""
    breakpoint: bool = False
    when: Conditions = ()
    unless: Conditions = ()


Parts = tuple[str | Part, ...]


class Plugin(Facts, frozen=True):
    """An object whose members a template can name, as in `{{time.now}}`."""

    name: str
    members: dict[str, Injection]


class Layout(Facts, frozen=True):
    """A request, in the order in which it is sent."""

    platform: str | None = None
    """A file name in `rules/providers/`."""
    provider: tuple[str, ...] = ()
    """Paths to the name of the platform."""
    model: tuple[str, ...] = ("model",)
    """Paths to the model's name, or to an object that has one. The first that is given counts."""
    tools: Parts = ()
    schema: tuple[str, ...] = ()
    system: Parts = ()
    history: tuple[str, ...] = ()
    """Arguments that stand for earlier turns held elsewhere, such as `previous_response_id`."""
    messages: Parts = ()
    """A list of messages, or the text of one user message."""
    variables: tuple[str, ...] = ()
    """Paths to the mappings that fill slots. The last that has a name counts."""
    plugins: tuple[Plugin, ...] = ()
    cache_key: Parts = ()
    marker: tuple[str, ...] = ()
    """A request-level marker that stands for one on the last block."""
    adds_markers: Conditions = ()
    """Options that have the library place markers itself."""
    needs_markers: Conditions = ()
    """Options under which nothing is cached without a marker."""
    may_be_marked: bool = False
    """The library always places markers, or other code may."""
    stored: bool = False
    """The server keeps this text for later requests, and caches it itself."""


class Client(Facts, frozen=True):
    names: tuple[str, ...]
    """Dotted names of constructors."""
    platform: str | None = None
    """A file name in `rules/providers/`. A `base_url` argument overrides it."""
    positional: tuple[str, ...] = ()


class ModelCall(Layout, frozen=True):
    functions: tuple[str, ...] = ()
    """Full dotted names of functions or constructors."""
    methods: tuple[str, ...] = ()
    """Endings of a dotted name, on anything that comes from one of the library's `packages`."""
    evidence: tuple[str, ...] = ()
    """Keywords that make `methods` count on a receiver of unknown origin too, and that a body must have."""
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


class Method(Facts, frozen=True):
    methods: tuple[str, ...]
    positional: tuple[str, ...] = ()


class Run(Facts, frozen=True):
    """A call that sends an object's prompt."""

    methods: tuple[str, ...] = ()
    """`__call__` is a call of the object itself."""
    functions: tuple[str, ...] = ()
    target: str = ""
    """For a function, the path to the object among its arguments."""
    positional: tuple[str, ...] = ()
    anywhere: bool = False
    """The name is rare enough to look for in modules that do not import the library."""


class Object(Layout, frozen=True):
    """An agent, a chat model, or what is handed to one. With `system`, it is a prompt even if never run."""

    names: tuple[str, ...] = ()
    """Dotted names of constructors. A subclass in the project counts too."""
    methods: tuple[str, ...] = ()
    """Methods that make it, on any receiver."""
    positional: tuple[str, ...] = ()
    copies: tuple[Method, ...] = ()
    """Methods that return it with their arguments added."""
    document: str = ""
    """The path to the name of a JSON or YAML file that holds more arguments."""
    inherits: tuple[str, ...] = ()
    """Paths to mappings or objects that supply the arguments which are not given."""
    members: tuple[str, ...] = ()
    """Paths to lists of objects. Running it runs each of them."""
    runs: tuple[Run, ...] = ()


class Template(Facts, frozen=True):
    """An object that gives text or messages once its slots are filled. Other keywords fill slots."""

    names: tuple[str, ...]
    positional: tuple[str, ...] = ()
    copies: tuple[Method, ...] = ()
    document: str = ""
    text: str = ""
    """The path to the template's text, or to its list of messages."""
    file: str = ""
    """The path to the name of a file that holds the text."""
    role: str | None = None
    """It gives one message of this role. None where it gives a list, or plain text."""
    placeholder: str = ""
    """The path to the name of the slot whose messages it stands for."""
    growing: tuple[str, ...] = ()
    """Placeholders for the steps of the current turn, and not for earlier turns."""
    syntax: Syntax = "braces"
    syntax_option: str = ""
    """The path to an argument that names another syntax."""
    syntaxes: dict[str, Syntax] = field(default_factory=dict)
    """What the values of that argument mean."""
    fills_objects: bool = False
    """Message objects in its list are templates too, like tuples and dicts."""
    variables: tuple[str, ...] = ()
    """Paths to mappings that fill slots. A function in one is called each time."""
    plugins: tuple[Plugin, ...] = ()
    fills: tuple[str, ...] = ()
    """Methods that take the slots' values, as keywords or as a mapping, and give the result."""
    result_key: str = ""
    """They give a dict with the result under this key."""


class Pipes(Facts, frozen=True):
    """How `a | b` joins the library's objects into a chain."""

    runs: tuple[str, ...]
    """Methods that take the input of the first step."""
    copies: tuple[str, ...] = ()
    """Methods that return the chain."""
    passes: tuple[str, ...] = ()
    """Constructors of a step that hands its input on."""
    assigns: tuple[str, ...] = ()
    """Constructors of a step that adds a key to its input for each keyword."""
    retrievers: tuple[str, ...] = ()
    """Snake-case endings of the name of a step that searches for its input."""


class ClassDecorator(Facts, frozen=True):
    name: str
    files: dict[str, str] = field(default_factory=dict)
    """Fields that it fills from a data file beside the class. The class may name another file."""
    lists: dict[str, str] = field(default_factory=dict)
    """Fields that list the results of the methods with a decorator."""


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
    in_project: bool = False
    """Its names may be defined in the project under analysis. Always so in `extend-rules`."""
    clients: tuple[Client, ...] = ()
    calls: tuple[ModelCall, ...] = ()
    objects: tuple[Object, ...] = ()
    templates: tuple[Template, ...] = ()
    pipes: Pipes | None = None
    class_decorators: tuple[ClassDecorator, ...] = ()
    messages: tuple[MessageType, ...] = ()
    wrappers: tuple[str, ...] = ()
    """Functions that return their first argument, as far as a prompt is concerned."""
    transparent: tuple[str, ...] = ()
    """Attributes that leave the rest of a dotted name as it is, such as `with_raw_response`."""
    pure: tuple[str, ...] = ()
    """Starts of dotted names whose results depend only on their arguments and on the deployment."""
    per_request: tuple[str, ...] = ()
    """Globals that hold the values of the request being served. Each is judged by its key."""
    getters: tuple[str, ...] = ()
    """Functions that return such a value for the key that is their first argument."""
    http: tuple[str, ...] = ()
    """For an HTTP client, the methods that send a request."""
    built_in_tools: tuple[str, ...] = ()
    """Patterns for the `type` of a tool whose schema the server puts in the prompt. `?` is any character."""
    tool_results: tuple[str, ...] = ()
    """Words of which one stands in any code that sends a tool's result back."""


@cache
def load_libraries(extensions: Sequence[Path] = ()) -> tuple[Library, ...]:
    libraries = [library for _, library in read_folder("libraries", Library, extensions)]
    count = len(list((BUILT_IN / "libraries").glob("*.yaml")))
    return (*libraries[:count], *(replace(library, in_project=True) for library in libraries[count:]))
