"""The file of `rules/tools/`: how frameworks spell the parts of a tool."""

from functools import cache

from prefixlint.catalog.loading import Facts, read_folder


class ToolSpellings(Facts, frozen=True):
    source: str
    checked: str
    name: tuple[str, ...]
    description: tuple[str, ...]
    parameters: tuple[str, ...]
    """What holds the schema of the arguments, or a class that describes them."""
    function: tuple[str, ...]
    """What runs the tool. Its signature and docstring supply the parts that are not given."""
    injected_types: tuple[str, ...]
    injected_names: tuple[str, ...]


@cache
def tool_spellings() -> ToolSpellings:
    return dict(read_folder("tools", ToolSpellings, ()))["declarations"]
