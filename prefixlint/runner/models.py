"""Which model a request is judged by."""

from datetime import UTC, datetime
from functools import partial

from msgspec.structs import replace

from prefixlint.cache.memory import remembered
from prefixlint.catalog.providers import Providers
from prefixlint.config import Config
from prefixlint.cost.estimate import Pricing
from prefixlint.cost.prices import prices_for
from prefixlint.model.caching import Prices
from prefixlint.model.request import Request
from prefixlint.requests.stated_models import Stated, project_defaults


class ModelChooser:
    def __init__(self, providers: Providers, config: Config, stated: dict[str, Stated]) -> None:
        self._providers, self._config, self._stated = providers, config, stated
        self._defaults = project_defaults(stated)

    def config_for(self, request: Request) -> Config:
        return self._config.for_path((request.caller or request.site).path)

    def pricing(self, request: Request, config: Config | None = None) -> Pricing:
        config = config or self.config_for(request)
        model, origin, is_guessed = self._choose(request, config)
        rules = self._providers.rules_for(model, request.platform)
        if request.needs_marker and rules.honours_markers:
            rules = replace(rules, needs_marker=True)
        is_long_lived = any(piece.kind == "breakpoint" and piece.text == "1h" for piece in request.pieces)
        ttl = 3_600 if is_long_lived and rules.honours_markers else None
        find_prices = partial(prices_for, rules, self._providers, ttl_seconds=ttl, override=config.prices)
        price_key = (
            model,
            request.platform,
            rules.needs_marker,
            find_prices.keywords,
            datetime.now(UTC).date(),
        )
        return Pricing(
            replace(rules, ttl_seconds=ttl) if ttl else rules,
            origin,
            config.traffic,
            partial(remembered, "prices", price_key, Prices | None, find_prices),
            is_guessed=is_guessed,
        )

    def _choose(self, request: Request, config: Config) -> tuple[str, str, bool]:
        """The model, why it is assumed if it is, and whether nothing near the request names it."""
        if config.model:
            return config.model, "", False
        if request.model:
            return request.model, "it is the default at this call" if request.model_is_default else "", False
        for name, _ in sorted(self._stated.get(request.site.path, ()), key=lambda row: not row[1]):
            if self._fits(name, request):
                return name, "this file names it", False
        for name in self._defaults:
            if self._fits(name, request):
                return name, "the project names it as a default", True
        platform = request.platform or ("anthropic" if _is_marked(request) else None)
        origin = "the source does not say; set `model` or --model"
        model = self._providers.reference_model(platform)
        if request.maker and self._providers.lookup(model, platform).maker != request.maker:
            model = self._providers.reference_model(request.maker)
        return model, origin, True

    def _fits(self, name: str, request: Request) -> bool:
        rules = self._providers.rules_for(name)
        if _is_marked(request) and not rules.honours_markers:
            return False
        if request.maker:
            return self._providers.lookup(name, request.platform).maker == request.maker
        return request.platform in (None, rules.platform)


def _is_marked(request: Request) -> bool:
    return any(piece.kind == "breakpoint" for piece in request.pieces)
