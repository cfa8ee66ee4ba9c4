"""The cache markers that a project writes, and the sends that each may be meant for."""

import re
from collections import defaultdict

from prefixlint.catalog.conventions import load_conventions
from prefixlint.index.facts import Call, Entry, Table, Write
from prefixlint.index.routes import Routes
from prefixlint.index.units import Files, Unit
from prefixlint.model.site import Site


def takes_markers_off(files: Files) -> bool:
    """Whether any code deletes a marker's key, sets it to None, or copies a block without it."""
    key = rf"""["'](?:{"|".join(sorted(load_conventions().markers))})["']"""
    removal = re.compile(
        rf"(?:pop\(\s*|\bdel .*\[|[!=]= |\bin [(\[{{].*){key}|{key}(?:\] = None| (?:not )?in )"
    )
    texts = (file.module.text for file in files.by_path.values())
    return any(removal.search(text) for text in texts if re.search(key, text))


def written_markers(routes: Routes) -> list[tuple[str, Site, int]]:
    """Each marker's key and site, with the mask of the sends that its function or a caller leads to."""
    masks: dict[Unit, int] = defaultdict(int)
    for node, mask in routes.masks.items():
        masks[node.unit] |= mask
    found = []
    for key in load_conventions().markers:
        for unit in routes.graph.files.using(key):
            tables = [term.entries for term in unit.terms() if isinstance(term, Table)]
            given = (
                one for entries in (*tables, *(call.arguments for call in unit.calls)) for one in entries
            )
            places: list[Entry | Write | Call] = [one for one in given if one.name == key]
            places += [one for one in unit.facts.writes if key in one.keys and one.kind == "set"]
            places += [one for one in unit.calls if unit.spelt(one.callee).endswith(key)]
            near = (
                [unit, *(one.unit for one in routes.graph.callers(unit))]
                if unit.kind == "function"
                else [one for one in masks if one.file is unit.file]
            )
            # A private method that nothing is seen to call gets what the rest of its class has built.
            siblings = (one for one in masks if unit.owner is not None and one.owner is unit.owner)
            near += [
                one for one in siblings if re.match(r"_[^_]", one.name) and not routes.graph.callers(one)
            ]
            mask = 0
            for one in near:
                mask |= masks.get(one, 0)
            found += [(key, unit.site(one.start, one.end), mask) for one in places]
    return sorted(set(found))
