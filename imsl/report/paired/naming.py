"""The names of a comparison's rows: short by default, distinct, and the user's own where they give some."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from imsl.errors import InputError
from imsl.report.sources.sheets import AnswerSheet

Names = Sequence[str] | Mapping[str, str]  # one for each row in order, or each under a part of its row's name


def named(sheets: Sequence[AnswerSheet], names: Names | None) -> list[AnswerSheet]:
    """The sheets under their final names. An ensemble is named after the row above it."""
    systems = [sheet for sheet in sheets if not sheet.is_ensemble]
    usual = _distinct_names(systems)
    chosen = _chosen_names(usual, names) if names else usual

    renamed: list[AnswerSheet] = []
    pairs = zip(usual, chosen, strict=True)
    for sheet in sheets:
        if sheet.is_ensemble:
            renamed.append(replace(sheet, name=f"{renamed[-1].name}, ensemble"))
            continue
        usual_name, name = next(pairs)
        renamed.append(replace(sheet, name=name, usual_name=usual_name))

    counts = Counter(sheet.name for sheet in renamed)
    for name, count in counts.items():
        if count > 1 or not name.strip():
            raise InputError(f"names: every row needs a name of its own, and {count} would be called {name!r}.")
    return renamed


def place_of(wanted: str, names: Sequence[str], key: str) -> int:
    """Which row is called `wanted`, or else is the only one with that text in its name. `key` is for the message."""
    if wanted in names:
        return names.index(wanted)
    places = [place for place, name in enumerate(names) if wanted in name]
    if len(places) != 1:
        raise InputError(
            f"{key}={wanted} is part of {len(places)} rows' names, and must be of one. They are:{_lines(names)}"
        )
    return places[0]


def _chosen_names(usual: Sequence[str], names: Names) -> list[str]:
    if isinstance(names, Mapping):
        chosen = list(usual)
        for part, name in names.items():
            chosen[place_of(part, usual, "names")] = name
        return chosen
    if len(names) != len(usual):
        raise InputError(f"names has {len(names)} for {len(usual)} systems. Give one for each of:{_lines(usual)}")
    return list(names)


def _lines(names: Sequence[str]) -> str:
    return "".join(f"\n  {name}" for name in names)


def _distinct_names(sheets: Sequence[AnswerSheet]) -> list[str]:
    """Each one's name, followed by what tells it from the others of that name."""
    by_name = defaultdict(list)
    for sheet in sheets:
        by_name[sheet.name].append(sheet)

    names = {}
    for name, alike in by_name.items():
        for sheet, details in zip(alike, _telling_traits(alike), strict=True):
            detail = ", ".join(filter(None, details))
            names[sheet] = f"{name} ({detail})" if detail else name
    return [names[sheet] for sheet in sheets]


def _telling_traits(sheets: Sequence[AnswerSheet]) -> list[tuple[str, ...]]:
    """For each sheet, its values of the few traits that tell the sheets apart."""
    keys: dict[str, str] = {}
    for sheet in sheets:
        keys |= sheet.traits
    traits = [[sheet.traits.get(key, "") for sheet in sheets] for key in keys]
    traits.append([sheet.source for sheet in sheets])

    details: list[tuple[str, ...]] = [() for _ in sheets]
    for values in traits:
        longer = [(*known, value) for known, value in zip(details, values, strict=True)]
        if len(set(longer)) > len(set(details)):
            details = longer
    return details
