"""The environment variables through which prefixlint and the recorded processes talk."""

from __future__ import annotations

import os

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Mapping

PREFIX = "PREFIXLINT_RECORD_"
LOG = PREFIX + "LOG"
FOLDER = PREFIX + "FOLDER"
"""Where the command was started."""
FACTS = PREFIX + "FACTS"
"""`rules/recording/` as JSON."""
NOTES = PREFIX + "NOTES"
"""A file with a line for each thing that the closing message reports."""
OFFLINE = PREFIX + "OFFLINE"
"""The address of the proxy that refuses everything. Set only under --offline."""
ALLOWED = PREFIX + "ALLOWED"
"""The hosts that code which is not recorded may reach, with commas between them."""
COUNTER = PREFIX + "COUNTER"
"""A file that grows by a byte with each offline request, so that all processes share one count."""
CAP = PREFIX + "CAP"
_OWN = PREFIX + "OWN_"
"""Ahead of the name of a proxy variable: the program's own value."""

STARTUP = os.path.join(os.path.dirname(os.path.dirname(os.path.abspath(__file__))), "startup")
EXIT_CAPPED = 124
"""What `timeout` exits with."""

_PROXIES = ("http_proxy", "https_proxy", "all_proxy", "grpc_proxy")
_EXEMPTIONS = ("no_proxy", "no_grpc_proxy")

# A copy, because tests clear `os.environ`.
SETTINGS = {
    name: value for name, value in os.environ.items() if name.startswith(PREFIX) and not name.startswith(_OWN)
}


def recording(environment: Mapping[str, str], settings: Mapping[str, str]) -> dict[str, str]:
    """`environment` with all that makes a process load the recorder."""
    result = {**environment, **settings}
    others = [each for each in environment.get("PYTHONPATH", "").split(os.pathsep) if each != STARTUP]
    result["PYTHONPATH"] = os.pathsep.join([STARTUP, *others] if others != [""] else [STARTUP])
    if OFFLINE in settings:
        for name, value in _proxy_variables(settings).items():
            if environment.get(name) != value:
                result[name], result[_OWN + name] = value, environment.get(name, "")
        for name, options in _runtime_options(settings).items():
            if options not in (own := environment.get(name, "")):
                result[name] = f"{own} {options}".lstrip()
    return result


def in_place_of(name: str, value: str | None) -> dict[str, str]:
    """What to put in the real environment when the program sets a variable or, with None, deletes it."""
    wanted = recording({} if value is None else {name: value}, SETTINGS)
    return {each: wanted[each] for each in (name, _OWN + name) if each in wanted}


def restore_own_proxies() -> None:
    """Lets Python code reach the network again, now that the recorder watches it.

    Only `os.environ` gets the program's own values. Libraries in C, such as gRPC, and the processes that this
    one starts read the real environment, where `children.patch_os` keeps the proxy that refuses everything.
    """
    for name, value in _proxy_variables(SETTINGS).items():
        if os.environ.get(name) == value and _OWN + name in os.environ:
            if os.environ[_OWN + name]:
                os.environ[name] = os.environ[_OWN + name]
            else:
                del os.environ[name]


def _proxy_variables(settings: Mapping[str, str]) -> dict[str, str]:
    # `localhost` is not exempt, since a gateway there passes requests on to a provider.
    values = {**dict.fromkeys(_PROXIES, settings[OFFLINE]), **dict.fromkeys(_EXEMPTIONS, settings[ALLOWED])}
    upper = {name.upper(): value for name, value in values.items()}
    # Names on Windows have no case.
    return upper if os.name == "nt" else {**values, **upper}


def _runtime_options(settings: Mapping[str, str]) -> dict[str, str]:
    """The options that turn Node and Java to the proxy. Both ignore the proxy variables."""
    script = os.path.join(STARTUP, "offline.cjs").replace(os.sep, "/")
    host, _, port = settings[OFFLINE].removeprefix("http://").partition(":")
    java = [f"-D{scheme}.proxyHost={host} -D{scheme}.proxyPort={port}" for scheme in ("http", "https")]
    java.append("-Dhttp.nonProxyHosts=" + settings[ALLOWED].replace(",", "|"))
    return {"NODE_OPTIONS": f'--require "{script}"', "JAVA_TOOL_OPTIONS": " ".join(java)}
