"""What a study supplies to the shared code, and how it is found. Nothing else asks which study a run belongs to."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from imsl.aliases import STUDIES
from imsl.config.schema import JobConfig
from imsl.config.targets import import_target, require_trust
from imsl.data.contrast import is_contrast
from imsl.data.questions import Questions
from imsl.data.runs import NAMING_KEYS, Run
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.report.catalogue import Catalogue
from imsl.report.exhibit import Exhibit
from imsl.report.general import REPAIRS


@dataclass(frozen=True)
class Study:
    """The key `study` names one of these. Its corpora, conditions and module come from the task beside that key.

    Args:
        exhibits: What `imsl report` draws from the study's runs. By default, a table of their metrics.
        load: Makes the object that `imsl.load` returns, from a `SavedModel`, a device, a precision and a knowledge
            file. None if the study's models score nothing.
        questions: The ways in which `imsl predict` can read a row, by name, given the language of the texts and
            the config that the model was trained with.
        preview: Prints what `imsl preview` shows, given that verb's config.
        dashboard: The panels of each section of the W&B workspace.
        probed_as: The `study` of a job that probes one of these models, if it is another.

    >>> list(Study().exhibits.entries), find_study("abductive").probed_as
    (['metrics'], 'abductive_probe')
    """

    exhibits: Catalogue[Any] = field(default_factory=Catalogue)
    load: Callable[[SavedModel, str, str, str | None], Any] | None = None
    questions: Callable[[str, JobConfig], Mapping[str, Questions]] | None = None
    preview: Callable[[Mapping[str, Any]], None] | None = None
    dashboard: Callable[[], Mapping[str, Sequence[Any]]] = dict
    probed_as: str | None = None


def find_study(name: str, trust_code: bool = True) -> Study:
    """A name that comes from a stored run needs the user's trust, unless it is one of this project's."""
    require_trust(f"study={name}", [] if name in STUDIES else [name], trust_code)
    if not isinstance(study := import_target(STUDIES.get(name, name)), Study):
        raise InputError(f"study={name} is not a Study. Name one of {', '.join(STUDIES)}, or your own as MODULE.NAME.")
    return study


def exhibits_of(runs: Sequence[Run], names: Collection[str] | None = None, trust_code: bool = True) -> list[Exhibit]:
    """The named exhibits, or all that the runs can say something about."""
    by_study = defaultdict(list)
    for run in runs:
        if run.status == "damaged":
            print(f"Warning: a run is left out. {run.record['error']}", file=sys.stderr)
        # No table could name a run without those keys. A fold of a partial model only serves other jobs.
        if run.config.keys() >= NAMING_KEYS and run.config.get("partial", {}).get("fold") is None:
            by_study[str(run.config["study"])].append(run)
    catalogues = {name: find_study(name, trust_code).exhibits for name in sorted(by_study)}
    every = [run for study in catalogues for run in by_study[study]]
    if any(
        run.config.get("repair") or any(map(is_contrast, run.record.get("data", {}).get("counts", ()))) for run in every
    ):
        catalogues[""], by_study[""] = REPAIRS, every
    known = [name for catalogue in catalogues.values() for name in catalogue.entries]
    if not known or (unknown := [name for name in names or () if name not in known]):
        wanted = f"{', '.join(unknown)}. They can give: {', '.join(known)}" if known else "any exhibit"
        raise InputError(f"These runs cannot give {wanted}.")
    exhibits = []
    for study, catalogue in catalogues.items():
        own = None if names is None else [name for name in names if name in catalogue.entries]
        exhibits += catalogue.draw(by_study[study], own)
    return exhibits
