"""The files of `rules/libraries/`: the calls, objects and templates of SDKs, frameworks and wrappers."""

from collections.abc import Sequence
from functools import cache
from pathlib import Path

from msgspec import field
from msgspec.structs import replace

from prefixlint.catalog.layouts import Client, Conditions, Dialect, Injection, Layout, ModelCall, Plugin
from prefixlint.catalog.loading import BUILT_IN, Facts, read_folder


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


class Context(Facts, frozen=True):
    """The first argument that a library passes to a function which returns prompt text."""

    name: str
    """The dotted name of its class."""
    holds: str = ""
    """Its field for the project's own object, whose class is the argument in `Context[...]`."""
    path: str = ""
    """The path to that object."""


class Object(Layout, frozen=True):
    """An agent, a chat model, or an object passed to one. With `system`, it is a prompt even if never run."""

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
    context: Context | None = None
    stands_in: bool = False
    """Assume that an unknown receiver is this object if one of `runs` is passed the library's messages."""
    middleware: str = ""
    """The path to the list of the library's `middleware` that each request passes through."""
    signature: str = ""
    """The argument that is a DSPy signature. Other paths find there the system text that is made from it."""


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
    file_names: tuple[str, ...] = ("{}",)
    """Where the library looks for that file. `{}` stands for the name."""
    hosted: bool = False
    """A server holds the template. `text` is then a copy that the code falls back on."""
    lists_messages: Conditions | bool = False
    """Whether, or with which arguments, a template that is not seen gives a list of messages."""
    role: str | None = None
    """It gives one message of this role. None where it gives a list, or plain text."""
    placeholder: str = ""
    """The path to the name of the slot whose messages it stands for."""
    growing: tuple[str, ...] = ()
    """Placeholders for the steps of the current turn, and not for earlier turns."""
    syntax: Dialect = "braces"
    syntax_option: str = ""
    """The path to an argument that names another syntax."""
    syntaxes: dict[str, Dialect] = field(default_factory=dict)
    """What the values of that argument mean."""
    fills_objects: bool = False
    """Message objects in its list are templates too, like tuples and dicts."""
    variables: tuple[str, ...] = ()
    """Paths to mappings that fill slots. A function in one is called each time."""
    plugins: tuple[Plugin, ...] = ()
    injects: dict[str, Injection] = field(default_factory=dict)
    """Slots, or functions of the template, that the library supplies itself."""
    constants: dict[str, str] = field(default_factory=dict)
    """Stand-ins for the library's own pieces of template, by dotted name, with the slots that they have."""
    takes_one_value: bool = False
    """With one slot to fill, it takes that slot's value in place of a mapping."""
    fills: tuple[str, ...] = ()
    """Methods that take the slots' values, as keywords or as a mapping, and give the result."""
    result_key: str = ""
    """The methods in `fills` return a dict that has the result under this key."""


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


class Callback(Facts, frozen=True):
    """Functions of the project that the library calls."""

    parameters: tuple[str, ...]
    """The dotted name of the class of each parameter after `self`."""
    methods: tuple[str, ...] = ()
    """Methods of a class that has one of `bases`."""
    bases: tuple[str, ...] = ()
    """Endings of the names of the library's classes."""
    decorators: tuple[str, ...] = ()
    handed_to: tuple[str, ...] = ()
    """Methods that take the function as an argument."""


class Middleware(Facts, frozen=True):
    """Hooks that may change each request of an agent. Each is a method's name, or a function's decorator."""

    request: str
    """The dotted name of the class that holds a request."""
    copy: str
    """Its method that returns it with other fields."""
    layout: Layout
    """Its fields, for a hook that is read apart from its agent."""
    wraps: tuple[str, ...] = ()
    """Hooks that take a request, and a function that sends it."""
    instructs: tuple[str, ...] = ()
    """Hooks that take a request and return the system text."""
    updates: tuple[str, ...] = ()
    """Hooks that take the state and return changes to it."""
    removal: str = ""
    """The class of a message that, at the head of such changes, clears the stored messages."""
    appends: tuple[str, ...] = ()
    """Functions that take a system message and a text, and return the message with the text added."""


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
    middleware: Middleware | None = None
    callbacks: tuple[Callback, ...] = ()
    state: tuple[str, ...] = ()
    """Dotted names whose values change during a conversation, as does anything read from them."""
    loaders: tuple[str, ...] = ()
    """Words in the name of a function whose result is not seen, which suggest that it fetches a template."""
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
    url_options: tuple[str, ...] = ()
    """The arguments that give a client the URL of its server."""
    platform_options: dict[str, str] = field(default_factory=dict)
    """The arguments that, when true, send a client's requests to another platform, with that platform."""
    omitted: tuple[str, ...] = ()
    """The constants that stand for an argument that is not given."""
    built_in_tools: tuple[str, ...] = ()
    """Patterns for the `type` of a tool whose schema the server puts in the prompt. `?` is any character."""


@cache
def load_libraries(extensions: Sequence[Path] = ()) -> tuple[Library, ...]:
    libraries = [library for _, library in read_folder("libraries", Library, extensions)]
    count = len(list((BUILT_IN / "libraries").glob("*.yaml")))
    return (*libraries[:count], *(replace(library, in_project=True) for library in libraries[count:]))
