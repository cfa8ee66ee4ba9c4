"""From a model id, as code or a log spells it, to how that model caches."""

import datetime
import re
from collections.abc import Iterable, Iterator
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct
from msgspec.structs import asdict

from prefixlint.catalog.loading import read_folder
from prefixlint.catalog.provider_schema import CacheFacts, Citation, Platform, Statement, ttl_to_seconds
from prefixlint.errors import UserError
from prefixlint.model.caching import CacheRules, TokenRatio

DEFAULT_PLATFORM = "openai"
# The shortest TTL that any provider states, for a user's own platform that states none.
DEFAULT_TTL = "5m"
# For a tokenizer that nobody has compared with o200k_base: the span of Gemini's and the older Claude's.
UNMEASURED_RATIO = TokenRatio(low=0.85, typical=1.0, high=1.45)
# The longest real ids are ARNs of about 150 characters. Longer text is not searched for suffixes.
MAX_ID_LENGTH = 300

# Steps in an id that choose a route or an API, and say nothing about the platform.
_ROUTES = frozenset({"models", "litellm", "litellm_proxy", "converse", "invoke", "responses", "gateway"})
# What marks a release of one model: dates, serial numbers, Bedrock's versions and OpenRouter's variants.
_RELEASE = re.compile(
    r"(-(\d{8}|\d{4}-\d\d-\d\d|\d\d-\d{4}|(?<=[a-z]-)\d\d-\d\d|\d{4}|00\d|latest|preview|exp|v[12](:\d+)?)"
    r"|:(\d+k?|beta|free|nitro|floor|online|thinking|extended|exacto|batch)|\[1m\])$"
)
_RULE_FIELDS = frozenset(CacheRules.__struct_fields__) - {
    "model",
    "known",
    "platform",
    "platform_known",
    "unconfirmed",
}
# The rules that are worked out from a fact of another name.
_RULE_OF_FACT = {"ttl": "ttl_seconds", "read": "discounted"}


class Cited(Struct, frozen=True):
    """A statement with the platform whose file makes it, and its source."""

    platform: str
    statement: Statement
    citation: Citation


class Model(Struct, frozen=True):
    """All that the catalog holds for one id."""

    platform: str
    maker: str
    """The platform whose rules it runs under: its own, unless it is served for another."""
    bare_id: str
    """The id in lower case, with its release and without what names the platform."""
    name: str | None
    """The catalog's id for it. None for an unknown model."""
    statements: tuple[Cited, ...]
    platform_known: bool = True

    @property
    def is_release(self) -> bool:
        """Whether the id is the catalog's own with a date or the like added, and not an alias."""
        return self.name is not None and fold(self.bare_id).startswith(_stem(self.name))

    def origins(self, day: datetime.date | None = None) -> dict[str, Cited]:
        """For each fact, the statement in force on `day`, which defaults to today."""
        day = day or datetime.datetime.now(datetime.UTC).date()
        return {
            fact: cited
            for cited in self.statements
            if (cited.statement.since or day) <= day
            for fact in CacheFacts.__struct_fields__
            if getattr(cited.statement, fact) is not None
        }

    def facts(self, day: datetime.date | None = None) -> CacheFacts:
        return CacheFacts(
            **{fact: getattr(cited.statement, fact) for fact, cited in self.origins(day).items()}
        )


def fold(name: str) -> str:
    """The form in which ids are compared, since `4.5` and `4-5` are both in use."""
    return name.lower().replace(".", "-")


def _stem(name: str) -> str:
    return fold(name).removesuffix("-latest").removesuffix("-preview")


def _releases(name: str) -> Iterator[str]:
    """The id, and then the id with each release suffix dropped in turn."""
    yield fold(name)
    while len(name) <= MAX_ID_LENGTH and (suffix := _RELEASE.search(name)):
        name = name[: suffix.start()]
        yield fold(name)


def _matches(name: str, patterns: Iterable[str]) -> bool:
    """Whether a folded id is among ids and patterns. A plain id is compared without compiling it."""
    return any(fnmatchcase(name, fold(p)) if _is_pattern(p) else name == fold(p) for p in patterns)


def _is_pattern(name: str) -> bool:
    return "*" in name or "[" in name or "?" in name


class Providers:
    def __init__(self, files: Iterable[tuple[str, Platform]]) -> None:
        self.platforms: dict[str, Platform] = {}
        self._statements: dict[str, list[Cited]] = {}
        self._names: dict[str, dict[str, str]] = {}
        self._models: dict[tuple[str, str | None], Model] = {}
        self._rules: dict[tuple[str, str | None], CacheRules] = {}
        for platform, file in files:
            self._add(platform, file)
        self._prefixes = {
            prefix.lower(): platform
            for platform, file in self.platforms.items()
            for prefix in (platform, *file.prefixes)
        }
        self._check_references()

    def _add(self, platform: str, file: Platform) -> None:
        earlier = self.platforms.get(platform, Platform(title=platform))
        merged = asdict(earlier)
        for key, value in asdict(file).items():
            if isinstance(value, tuple):
                merged[key] += value
            elif isinstance(value, dict):
                merged[key] = merged[key] | value
            elif value:
                merged[key] = value
        self.platforms[platform] = Platform(**merged)
        cited = (Cited(platform, statement, file.sources[statement.source]) for statement in file.facts)
        self._statements.setdefault(platform, []).extend(cited)
        names = self._names.setdefault(platform, {})
        for name in (name for statement in file.facts for name in statement.models if not _is_pattern(name)):
            names[fold(name)] = name
            names.setdefault(_stem(name), name)
        names.update({fold(alias): name for name, aliases in file.aliases.items() for alias in aliases})

    def _check_references(self) -> None:
        for platform, file in self.platforms.items():
            for served in file.serves:
                if served not in self.platforms:
                    raise UserError(f"providers/{platform}.yaml: it serves `{served}`, which is no platform")
            listed = {fold(name) for name in self.models_of(platform)}
            for name in file.aliases:
                if fold(name) not in listed:
                    raise UserError(f"providers/{platform}.yaml: `{name}` has aliases, but is no known model")

    def models_of(self, platform: str, *, served: bool = True) -> list[str]:
        """The ids that a platform's facts name, with those of the platforms that it serves."""
        platforms = (platform, *(self.platforms[platform].serves if served else ()))
        statements = (cited.statement for each in platforms for cited in self._statements[each])
        return sorted(
            {name for statement in statements for name in statement.models if not _is_pattern(name)}
        )

    def lookup(self, model: str, platform: str | None = None) -> Model:
        """What the catalog knows of a model id. `platform` is the one that the calling code suggests."""
        if (model, platform) not in self._models:
            self._models[model, platform] = self._resolve(model, platform)
        return self._models[model, platform]

    def _resolve(self, model: str, given: str | None) -> Model:
        spelt, bare_id, foreign = self._split(model)
        platform = self._prefixes.get((given or "").lower())
        if platform is None or (
            spelt
            and (self.platforms[platform].compatible_servers or platform in self.platforms[spelt].serves)
        ):
            platform = spelt
        guessed = platform is None or self.platforms[platform].compatible_servers
        if platform is None or guessed:
            platform = self._home(bare_id, platform)
        elif not self.platforms[platform].self_hosted and not self._runs(bare_id, platform):
            # As when `--model` names a Claude model for code that calls Gemini.
            closed = (
                p for p, file in self.platforms.items() if file.closed_models and self._runs(bare_id, p)
            )
            platform = next(closed, platform)
        file = self.platforms[platform]
        name = self._find(bare_id, (platform, *file.serves))
        key = fold(name or bare_id)
        maker = next(
            (p for p in file.serves if key in self._names[p] or _matches(key, self.platforms[p].family)),
            platform,
        )
        own = self._about(key, bare_id, platform)
        if maker != platform:
            # The host's general facts are for models that no maker describes.
            own = self._about(key, bare_id, maker) + [cited for cited in own if cited.statement.models]
        if foreign and guessed:
            # An unknown provider may run the model under other rules and prices.
            return Model(platform, maker, bare_id, None, tuple(own), platform_known=False)
        placed = name is not None or not guessed or spelt is not None or _matches(key, file.family)
        return Model(platform, maker, bare_id, name, tuple(own), placed)

    def as_path(self, model: str) -> str:
        """The id in lower case, with a prefix such as `gateway/anthropic:` written as `anthropic/`."""
        text = model.strip().lower()
        head, colon, rest = text.partition(":")
        platform = self._prefixes.get(head) or self._prefixes.get(head.removeprefix("gateway/"))
        return f"{platform}/{rest}" if colon and platform else text

    def _split(self, model: str) -> tuple[str | None, str, bool]:
        """The platform that the spelling picks, the bare id, and whether an unknown prefix was dropped."""
        text = self.as_path(model)
        marked = None
        for platform, file in self.platforms.items():
            for spelling in file.spellings:
                text, count = re.subn(spelling, lambda found: "/" if "/" in found[0] else "", text)
                marked = platform if count else marked
        *steps, bare_id = text.split("/")
        first = next((step for step in steps if step and step not in _ROUTES), None)
        named = self._prefixes.get(first or "")
        if marked and (named is None or named in self.platforms[marked].serves):
            return marked, bare_id, False
        return named, bare_id, first is not None and named is None

    def _home(self, bare_id: str, preferred: str | None) -> str:
        """Guess the platform of a model for which the code names none, or names only a compatible SDK."""
        if preferred and self._find(bare_id, (preferred,)):
            return preferred
        maker = next((p for p, file in self.platforms.items() if _matches(fold(bare_id), file.family)), None)
        if maker and self._find(bare_id, (maker,)):
            return maker
        for platform, file in self.platforms.items():
            if name := self._find(bare_id, (platform,)):
                # A host of many makers' models has a claim only to its own names for them, as of deployments.
                is_alias = not fold(bare_id).startswith(_stem(name))
                if is_alias if file.serves else maker is None:
                    return platform
        return maker or preferred or DEFAULT_PLATFORM

    def _runs(self, bare_id: str, platform: str) -> bool:
        return self._find(bare_id, (platform, *self.platforms[platform].serves)) is not None

    def _find(self, bare_id: str, platforms: tuple[str, ...]) -> str | None:
        """The catalog's name for an id on one of the platforms, trying it without each release suffix too."""
        found = (self._names[platform].get(key) for key in _releases(bare_id) for platform in platforms)
        return next(filter(None, found), None)

    def _about(self, key: str, bare_id: str, platform: str) -> list[Cited]:
        """The statements of a platform that apply to a model."""
        return [
            cited
            for cited in self._statements[platform]
            if (not cited.statement.models or _matches(key, cited.statement.models))
            and not any(_matches(each, cited.statement.excepted) for each in (key, fold(bare_id)))
        ]

    def rules_for(self, model: str, platform: str | None = None) -> CacheRules:
        """A model's cache rules. An unknown model gets its family's or platform's, all marked unconfirmed."""
        if (model, platform) not in self._rules:
            self._rules[model, platform] = self._build_rules(model, self.lookup(model, platform))
        return self._rules[model, platform]

    def _build_rules(self, spelling: str, model: Model) -> CacheRules:
        facts = model.facts()
        known = model.name is not None or self.platforms[model.platform].self_hosted
        confirmed = {
            _RULE_OF_FACT.get(fact, fact)
            for fact, cited in model.origins().items()
            if known and cited.statement.status == "confirmed"
        }
        boundary = facts.boundary or "interval"
        if known and boundary != "interval":
            confirmed.add("interval")
        caches = facts.caches is not False
        honours_markers = caches and bool(facts.honours_markers)
        return CacheRules(
            model=spelling,
            known=known,
            platform=model.platform,
            boundary=boundary,
            needs_marker=caches and bool(facts.needs_marker),
            honours_markers=honours_markers,
            minimum=facts.minimum,
            interval=(facts.interval or 1) if boundary == "interval" else 1,
            ttl_seconds=ttl_to_seconds(facts.ttl or DEFAULT_TTL),
            max_markers=facts.max_markers,
            longer_ttl_first=bool(facts.longer_ttl_first),
            ratio=TokenRatio(**asdict(facts.ratio)) if facts.ratio else UNMEASURED_RATIO,
            platform_known=model.platform_known,
            caches=caches,
            discounted=caches and facts.read != 1,
            markers_only=bool(facts.markers_only),
            maximum=facts.maximum,
            warms_up=bool(facts.warms_up),
            look_back=facts.look_back,
            write_slots=facts.write_slots,
            marker_keys=(facts.marker_keys or ("cache_control",)) if honours_markers else (),
            rejected_markers=facts.rejected_markers or (),
            rejects_tool_markers=bool(facts.rejects_tool_markers),
            marks_only_system=bool(facts.marks_only_system),
            top_level_marker=facts.top_level_marker or "ignored",
            marker_ttls=tuple(map(ttl_to_seconds, facts.marker_ttls or ())),
            resets=tuple((facts.resets or {}).items()),
            tool_restriction=facts.tool_restriction or "",
            unconfirmed=_RULE_FIELDS - confirmed,
        )

    def token_ratio(self, model: str, other: str) -> float:
        """The tokens that `other` counts for each one of `model`, on typical text."""
        return self.rules_for(other).ratio.typical / self.rules_for(model).ratio.typical

    def platform_for_url(self, url: str) -> str | None:
        try:
            address = urlsplit(url.strip() if "//" in url else f"//{url.strip()}").netloc
        except ValueError:
            return None
        address = address.rpartition("@")[2].lower()
        host = address.rpartition(":")[0] or address
        # Users' platforms come last, and win over the built-in patterns.
        for platform, file in reversed(self.platforms.items()):
            if any(fnmatchcase(address if ":" in p else host, p.lower()) for p in file.hosts):
                return platform
        return None

    def reference_model(self, platform: str | None) -> str:
        file = self.platforms.get(platform or DEFAULT_PLATFORM, self.platforms[DEFAULT_PLATFORM])
        return file.reference_model or self.platforms[DEFAULT_PLATFORM].reference_model

    def has_family(self, model: str) -> bool:
        """Whether an id, known or not, names its platform or looks like the ids of some provider."""
        spelt, bare_id, _ = self._split(model)
        return spelt is not None or any(_matches(fold(bare_id), f.family) for f in self.platforms.values())

    def is_model(self, text: str) -> bool:
        """Whether a string literal is the id of a known chat model."""
        if not 0 < len(text) <= MAX_ID_LENGTH or any(character.isspace() for character in text):
            return False
        # Most literals are no id at all, and this spares them the full lookup.
        listed = self._find(self._split(text)[1], tuple(self.platforms))
        return listed is not None and self.lookup(text).name is not None


@cache
def load_providers(extensions: tuple[Path, ...] = ()) -> Providers:
    return Providers(read_folder("providers", Platform, extensions))
