"""Which model a request is judged by."""

from functools import partial

from msgspec.structs import replace

from prefixlint.catalog.providers import Providers
from prefixlint.config import Config
from prefixlint.cost.estimate import Pricing
from prefixlint.cost.prices import Tariff
from prefixlint.model.caching import CacheRules
from prefixlint.model.request import Request, has_kind
from prefixlint.requests.stated_models import Stated, project_defaults


class ModelChooser:
    def __init__(self, providers: Providers, config: Config, stated: dict[str, Stated]) -> None:
        self._providers, self._config, self._stated = providers, config, stated
        self._defaults = project_defaults(stated)
        self._tariffs: dict[object, Tariff] = {}

    def config_for(self, request: Request) -> Config:
        return self._config.for_path((request.caller or request.site).path)

    def pricing(self, request: Request, config: Config | None = None) -> Pricing:
        config = config or self.config_for(request)
        model, origin, is_guessed = self._choose(request, config)
        rules = _as_sent(self._providers.rules_for(model, request.platform), request, config)
        tariff = self._tariff(rules, request, config)
        return Pricing(
            rules,
            origin,
            config.traffic,
            partial(tariff.at, marked=_is_marked(request)),
            is_guessed=is_guessed,
            is_served=request.is_served,
            doubts=tariff.doubts,
        )

    def _tariff(self, rules: CacheRules, request: Request, config: Config) -> Tariff:
        terms = (request.api.service_tier, request.api.unknown_host)
        key = (rules, tuple((config.prices or {}).items()), terms)
        if key not in self._tariffs:
            self._tariffs[key] = Tariff(rules, self._providers, config.prices, *terms)
        return self._tariffs[key]

    def _choose(self, request: Request, config: Config) -> tuple[str, str, bool]:
        """The model, why it is assumed if it is, and whether nothing near the request names it."""
        if config.model:
            return config.model, "", False
        if request.model and self.can_serve(request, request.model, is_stated=not request.model_is_default):
            return request.model, "it is the default at this call" if request.model_is_default else "", False
        for name, _ in sorted(self._stated.get(request.site.path, ()), key=lambda row: not row[1]):
            if self._fits(name, request):
                return name, "this file names it", False
        for name in self._defaults:
            if self._fits(name, request):
                return name, "the project names it as a default", True
        platform = request.platform or ("anthropic" if _is_marked(request) else None)
        why = f"this client cannot serve {request.model}" if request.model else "the source does not say"
        model = self._providers.reference_model(platform)
        if request.api.maker and self._providers.lookup(model, platform).maker != request.api.maker:
            model = self._providers.reference_model(request.api.maker)
        return model, f"{why}; set `model` or --model", True

    def can_serve(self, request: Request, name: str, *, is_stated: bool = False) -> bool:
        """Whether a request's client can send to the model `name`.

        An application with an adapter for each provider hands its one `model` setting to all of them. With
        `is_stated` the model is no mere default, so only what is impossible rules it out.
        """
        providers = self._providers
        alone = providers.lookup(name)
        maker = providers.platforms[alone.maker]
        is_closed = maker.closed_models and providers.has_family(name) and alone.platform_known
        is_keyed = bool(request.cache_key) and not request.api.converts_markers and request.platform is None
        if is_keyed and not is_stated and providers.rules_for(name).needs_marker:
            # Such a model has no use for a cache key, so this adapter was written for another.
            return False
        # OpenAI's API is the one that gateways offer for every maker's models.
        is_openai_api = request.platform == "openai" or (
            request.platform is None and bool(request.api.marker_keys) and not request.api.converts_markers
        )
        if is_openai_api:
            has_no_cache_there = bool(maker.unmarked_endpoints) and "/" not in name
            is_elsewhere = request.platform == "openai" and alone.maker != "openai"
            return is_stated or not (is_closed and (has_no_cache_there or is_elsewhere))
        host = providers.platforms.get(request.platform or "")
        if host is None or not providers.has_family(name):
            return True
        if host.self_hosted:
            # An id that only looks like a closed model's, as `gpt-oss` does, can be an open one.
            return not (is_closed and alone.name)
        if request.api.maker:
            return alone.maker == request.api.maker
        if alone.maker in (request.platform, *host.serves) or alone.platform == request.platform:
            return True
        # Other servers copy some APIs, and most hosts run some open models, whose ids may look closed.
        is_listed = providers.lookup(name, request.platform).name is not None
        return (is_listed and not alone.name) or (not is_closed and (is_stated or is_listed))

    def _fits(self, name: str, request: Request) -> bool:
        """Whether a model that is named elsewhere is a fair guess for this request."""
        rules = self._providers.rules_for(name)
        # A guess must not make every fault free, and `gpt-4` is often named only to pick a tokenizer.
        if not rules.discounted or (_is_marked(request) and not rules.honours_markers):
            return False
        if request.api.maker:
            return self._providers.lookup(name, request.platform).maker == request.api.maker
        return request.platform in (None, rules.platform) and self.can_serve(request, name)


def _as_sent(rules: CacheRules, request: Request, config: Config) -> CacheRules:
    """The model's rules, with what the request's route and options, and the project's prices, change."""
    if not request.api.writes_cache or (rules.needs_marker and not request.api.takes_markers):
        rules = replace(rules, caches=False)
    if request.api.needs_marker and rules.honours_markers:
        rules = replace(rules, needs_marker=True)
    if request.api.unknown_host:
        rules = replace(rules, platform_known=False)
    if rules.caches and "read" in (config.prices or {}):
        rules = replace(rules, discounted=True)
    return rules


def _is_marked(request: Request) -> bool:
    return has_kind(request.pieces, "breakpoint")
