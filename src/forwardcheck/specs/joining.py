"""A spec that joins another, to meet its forecasters on the same rows and events."""

from typing import Any

from forwardcheck.errors import SpecError
from forwardcheck.specs.schema import Spec

SHARED = ("calendar", "universe", "label")
UNLESS_GIVEN = ("benchmark", "start", "seed", "features", "gate_quantile", "refit", "costs")


def inherited(content: dict[str, Any], host: Spec) -> dict[str, Any]:
    """The joining spec's `content`, with what it takes from its host."""
    taken = {key: value for key, value in host.content.items() if key in SHARED + UNLESS_GIVEN}
    return taken | content


def require_fit_to_join(spec: Spec, host: Spec) -> None:
    place = f"{spec.name} joins {host.name}"
    if host.joins:
        raise SpecError(f"{place}, which itself joins {host.joins}. Join {host.joins} instead.")
    if own := [key for key in SHARED if getattr(spec, key) != getattr(host, key)]:
        raise SpecError(f"{place}, and so takes its {own[0]}. Remove your own.")
    if spec.refit.every != host.refit.every:
        raise SpecError(
            f'{place}, whose thresholds change with its refits. Keep refit.every = "{host.refit.every}".'
        )
    if spec.cutoff < host.cutoff:
        raise SpecError(
            f"{place}, which forecasts only after {host.cutoff}. Choose that cutoff or a later one."
        )
    for part in ("forecasters", "books"):
        if twice := getattr(spec, part).keys() & getattr(host, part).keys():
            raise SpecError(f"{place}, which has {min(twice)} among its {part}. Give yours another name.")
    try:
        with_joined(spec, host).require_known_names()
    except ValueError as error:
        raise SpecError(
            f"{place}: {error}. Those of {host.name} are: {', '.join(host.forecasters)}."
        ) from None


def with_joined(spec: Spec, host: Spec) -> Spec:
    """With those of the host's forecasters and books that its claims and fallbacks name."""
    sides = [side for claim in spec.claims.values() for side in (claim.subject, claim.against) if side]
    named = {part for side in sides for part in side.split("/")}
    everyone = spec.model_copy(update={"forecasters": spec.forecasters | host.forecasters})
    own = {
        name: entry.model_copy(update={"fallback": everyone.fallback_of(name)}) if entry.submitted else entry
        for name, entry in spec.forecasters.items()
    }
    named |= {entry.fallback for entry in own.values() if entry.fallback}
    named |= {host.fallback_of(name) or "" for name in named & host.forecasters.keys() - host.fitted.keys()}
    return spec.model_copy(
        update={
            "forecasters": own | {name: entry for name, entry in host.forecasters.items() if name in named},
            "books": spec.books | {name: book for name, book in host.books.items() if name in named},
        }
    )


def standing_alone(spec: Spec, host: Spec) -> Spec:
    """For a study, which has no store: the host's forecasters are fitted again beside the spec's own."""
    joined = with_joined(spec, host)
    entries = {
        name: entry
        if name in spec.forecasters or entry.features is not None or spec.features == host.features
        else entry.model_copy(update={"features": host.features})
        for name, entry in joined.forecasters.items()
    }
    return joined.model_copy(update={"forecasters": entries, "joins": None})


def joining_text(name: str, host: Spec) -> str:
    """A spec file to start from: one submitted forecaster, against the host's first model."""
    rival = min(host.fitted, key=lambda each: host.fitted[each].baseline)
    baselines = [each for each, entry in host.fitted.items() if entry.baseline]
    constant = [each for each in baselines if host.fitted[each].kind == "base_rate"]
    own = f"{name}_own" if name in host.forecasters else name
    measure = "brier" if host.label.classes else host.label.measures[0]
    return f"""\
name = "{name}"
joins = "{host.name}"  # takes its universe, label and thresholds
# With no cutoff given, it is the last trading day before registration.

[forecasters.{own}]
kind = "submitted"  # or any forecaster that forwardcheck fits
fallback = "{[*constant, *baselines, rival][0]}"  # stands in for each row that is not in by its deadline

[claims.{rival}]
text = "{own} beats {rival}"
measure = "{measure}"
subject = "{own}"
against = "{rival}"
"""
