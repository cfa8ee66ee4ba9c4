"""What `prompts`, `show` and `why` share: their options, and the projects that those set up."""

from collections.abc import Callable, Sequence
from functools import reduce
from pathlib import Path

from msgspec.structs import replace

from prefixlint.cli.options import (
    config_option,
    jobs_option,
    model_option,
    no_cache_option,
    text_or_json_option,
)
from prefixlint.runner.selection import PathSelection, find_selections


def view_options(command: Callable[..., None]) -> Callable[..., None]:
    options = (jobs_option, no_cache_option, config_option, model_option, text_or_json_option)
    return reduce(lambda inner, option: option(inner), options, command)


def selections_for(
    paths: Sequence[Path], *, model: str | None, config: Path | None, no_cache: bool, jobs: int | None
) -> list[PathSelection]:
    return [
        replace(
            selection, config=selection.config.with_options(model=model), uses_cache=not no_cache, jobs=jobs
        )
        for selection in find_selections(paths, explicit_config=config)
    ]
