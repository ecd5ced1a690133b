"""The two studies' exhibits, imported only when a report needs them."""

from collections.abc import Collection, Sequence
from importlib import import_module
from typing import Any

from imsl.core.errors import InputError
from imsl.core.runs import Run

PACKAGES = {
    "abductive": "imsl.abductive.exhibits",
    "abductive_probe": "imsl.abductive.probe_exhibits",
    "context": "context_probe.exhibits",
}


def exhibits_of(runs: Sequence[Run], names: Collection[str] | None = None) -> list[Any]:
    """The named exhibits, or all that the runs can say something about."""
    present = [
        import_module(name) for study, name in PACKAGES.items() if any(r.config.get("study") == study for r in runs)
    ]
    known = [name for study in present for name in study.NAMES]
    if not present or (unknown := [name for name in names or () if name not in known]):
        wanted = f"{', '.join(unknown)}. They can give: {', '.join(known)}" if present else "any exhibit"
        raise InputError(f"These runs cannot give {wanted}.")
    exhibits: list[Any] = []
    for study in present:
        own = None if names is None else [name for name in names if name in study.NAMES]
        exhibits += study.build(runs, own) if own != [] else []
    return exhibits


def dashboard_sections() -> list[Any]:
    modules = (import_module(f"{PACKAGES[study]}.dashboard") for study in ("abductive", "context"))
    return [section for module in modules for section in module.sections()]
