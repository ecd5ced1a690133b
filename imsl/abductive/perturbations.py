"""Does a scorer read its context? Conditions on the observations of a story, or on the fields of a question."""

from collections.abc import Sequence
from dataclasses import replace

from imsl.abductive.stories import OBSERVATIONS, Story
from imsl.config.schema import JobConfig
from imsl.config.targets import CONTEXT_CHANGE, foreign_targets
from imsl.data.context import NO_PARTIAL_INPUT, ContextChange
from imsl.data.fields import CHANGES, FieldChange, require_field, shuffled_words
from imsl.data.protocols import Perturbation
from imsl.errors import InputError, require_choice

Condition = FieldChange | ContextChange | Perturbation[Story]
SHUFFLE_CANDIDATES = FieldChange("shuffle", "candidates")  # removed or swapped, they would leave nothing to choose


def own_condition(config: JobConfig) -> Condition | None:
    """The one that `perturbation` names. `remove` and `shuffle` name several, and only a probe takes those."""
    own = config.perturbation
    if own and own.target == CONTEXT_CHANGE:
        return replace(own.create(), field=config.context.field)
    if own and (foreign_targets(own.to_dict()) or FieldChange.parse(str(own.name))):
        return own.create()
    require_choice("perturbation", own.name if own else "none", ("none", "remove", "shuffle"))
    if own and own.name != "none" and not config.is_probe:
        raise InputError(f"perturbation={own.name} must name a field here, such as perturbation={own.name}_context.")
    return None


def chosen_conditions(config: JobConfig, fields: Sequence[str]) -> list[Condition]:
    """Those that `conditions` lists, and that of `perturbation`. A probe that names none gets the usual ones."""
    own, listed = own_condition(config), config.listed_conditions
    if listed is None and config.is_probe and not own:
        change = config.perturbation.name if config.perturbation else "none"
        usual = CHANGES[:2] if fields == OBSERVATIONS else CHANGES
        parts = [*fields, *["both"] * (len(fields) > 1)]
        return [FieldChange(kind, part) for kind in usual for part in parts if change in ("none", kind)]
    plugins = {name: plugin.create() for name, plugin in config.perturbations.items()}
    named = [plugins.get(name) or _parse(name, fields, config.context.field) for name in listed or () if name != "none"]
    return list({condition.name: condition for condition in [*named, *filter(None, [own])]}.values())


def perturbed(condition: Condition, rows: Sequence[Story], fields: Sequence[str], seed: int) -> list[Story]:
    if isinstance(condition, ContextChange):
        field = context_field(fields, condition.field)
        return perturbed(condition.of_field(field), rows, fields, condition.own_seed(seed))
    if not isinstance(condition, FieldChange):
        return [condition(row, seed) for row in rows]
    if condition == SHUFFLE_CANDIDATES:
        return [replace(row, hypotheses=tuple(shuffled_words(text, seed) for text in row.hypotheses)) for row in rows]
    places = _places(fields)
    require_field(condition.field, places, condition.name)
    clusters = [row.cluster for row in rows]
    # Two fields that are swapped come from one and the same other example.
    groups = [places[condition.field]] if condition.change == "swap" else [[name] for name in places[condition.field]]
    for names in groups:
        texts = condition.apply(["\0".join(getattr(row, name) for name in names) for row in rows], clusters, seed)
        if None in texts:
            raise InputError(f"{condition.name} needs rows that differ in that field, in every split. Give more rows.")
        changes = (dict(zip(names, str(text).split("\0"), strict=False)) for text in texts)
        rows = [replace(row, **change) for row, change in zip(rows, changes, strict=True)]  # type: ignore[arg-type]
    return list(rows)


def context_field(fields: Sequence[str], typed: str | None) -> str:
    """By default, all but the candidates is context."""
    if typed:
        require_field(typed, _places(fields), f"context.field={typed}")
    if not fields:
        raise InputError(f"This data {NO_PARTIAL_INPUT}")
    return typed or ("both" if len(fields) > 1 else "context")


def partial_input(fields: Sequence[str], typed: str | None) -> str | None:
    """What is left without the context, in words, unless there is no context."""
    if not (fields or typed):
        return None
    removed = _places(fields)[context_field(fields, typed)]
    left = (field for field, place in zip(fields, OBSERVATIONS, strict=False) if place not in removed)
    return " and ".join(f"the {name}" for name in (*left, "candidates"))


def _places(fields: Sequence[str]) -> dict[str, Sequence[str]]:
    """The attributes of a `Story` that each name of a field stands for."""
    places: dict[str, Sequence[str]] = {field: [name] for field, name in zip(fields, OBSERVATIONS, strict=False)}
    if len(fields) == 1:  # which may have been a column named question
        return {**places, "question": places["context"]}
    return {"context": OBSERVATIONS, **places, "both": OBSERVATIONS} if fields else {}


def _parse(name: str, fields: Sequence[str], context: str | None) -> FieldChange | ContextChange:
    if change := ContextChange.parse(name):
        return replace(change, field=context)
    if condition := FieldChange.parse(name):
        return condition
    raise InputError(
        f"conditions={name} is not known. Write remove_FIELD, shuffle_FIELD or swap_FIELD, "
        f"where FIELD is one of: {', '.join(_places(fields))}. Or write partial or swap_1."
    )
