"""Prompt files read on their own. Their slots are known by their names, or by a dict that has them all."""

from __future__ import annotations

import re
from pathlib import PurePosixPath

from msgspec.structs import replace

from prefixlint.interpreter.frame import Frame
from prefixlint.interpreter.machine import Machine
from prefixlint.interpreter.values import Dict, Entries
from prefixlint.interpreter.world import World
from prefixlint.model.evidence import Reuse
from prefixlint.model.request import ROLES, Anchor, Piece, Request, text_of
from prefixlint.requests import messages, slot_tables
from prefixlint.requests.linking import as_built_once
from prefixlint.requests.piece_writer import PieceWriter
from prefixlint.semantics import templates
from prefixlint.source.project import Project
from prefixlint.templates.messages import PromptFile
from prefixlint.templates.prompt_files import read_prompt_file
from prefixlint.templates.prompt_names import addresses_a_model
from prefixlint.templates.source import TemplateError

_IN_AN_F_STRING = re.compile(r"""(?<![\w\\])f(?:"+[^"]*|'+[^']*)$""")

_SETTINGS = (".yaml", ".yml", ".toml", ".json")

_MOST_PROMPTS = 200
"""A file that no code loads, with more prompts than this, is a data set."""


def requests_in(world: World, path: str) -> list[Request]:
    content = world.project.read_text(path)
    try:
        prompts = read_prompt_file(path, content) if content else []
    except TemplateError as error:
        world.project.skip(path, str(error))
        return []
    if len(prompts) > _MOST_PROMPTS:
        return []
    requests = [_without_examples(_filled(world, prompt), world) for prompt in prompts]
    has_values = any(piece.hole for one in requests for piece in one.pieces)
    if has_values and world.index.has_sends() and not _is_named(world.project, path):
        return [replace(one, reuse=Reuse.NEVER) for one in requests]
    return list(map(as_built_once, requests)) if has_values and world.index.has_sends() else requests


def _is_named(project: Project, path: str) -> bool:
    """Whether code, or a template or settings file beside or above it, has the file's name."""
    file = PurePosixPath(path)
    stem = file.name.partition(".")[0]
    name = re.compile(rf"(?<![\w-]){re.escape(stem)}(?![\w-])")
    near = (
        one for one in map(PurePosixPath, project.data_files) if one.parent in file.parents and one != file
    )
    texts = (project.text_or_reason(str(one))[0] for one in near if one.suffix in (file.suffix, *_SETTINGS))
    word = max(re.findall(r"\w+", stem), key=len, default=stem)
    return bool(project.sources_matching(word, name)) or any(name.search(text or "") for text in texts)


def _without_examples(request: Request, world: World) -> Request:
    """The request without the holes that stand in an f-string which the prompt quotes as an example."""

    def as_meant(piece: Piece) -> Piece:
        before = world.project.source_line(piece.site)[: piece.site.column] if piece.hole else ""
        return replace(piece, kind="fixed", hole=None) if _IN_AN_F_STRING.search(before) else piece

    return replace(request, pieces=tuple(map(as_meant, request.pieces)))


def _filled(world: World, prompt: PromptFile) -> Request:
    m = Machine(world, prompt.site)
    blank = _request(m, prompt, m.new_dict(Entries(), prompt.site))
    labels = (piece.name for piece in blank.pieces if piece.kind in ("unknown", "hole"))
    table = slot_tables.table_for(m, set(filter(str.isidentifier, labels)))
    return blank if table is None else _request(m, prompt, table)


def _request(m: Machine, prompt: PromptFile, context: Dict) -> Request:
    frame = Frame(None)
    w = PieceWriter(m, prompt.site, frame)
    for message in prompt.messages:
        if message.role == "history":
            messages.write_history(w, prompt.site)
            continue
        rendering = templates.Rendering(context, is_partial=True, open_files=(prompt.site.path,))
        w.start_message(ROLES.get(message.role or "", "user"))
        w.write(templates.run(m, message.body, rendering, frame, None)[0])
    return Request(
        prompt.site,
        Anchor.FILE,
        tuple(w.pieces),
        tuple(w.arm_counts),
        model=prompt.model,
        may_be_marked=True,
        is_fragment=prompt.by_name_only and not _stands_alone(prompt, w.pieces),
    )


def _stands_alone(prompt: PromptFile, pieces: list[Piece]) -> bool:
    """Whether a file has a role or addresses a model, and so is a whole prompt.

    A folder of prompts also holds sections, tool descriptions and notes, which only code can assemble.
    """
    has_role = any(message.role for message in prompt.messages)
    return has_role or addresses_a_model(text_of(pieces))
