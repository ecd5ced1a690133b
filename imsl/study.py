"""The key `study` says which tables and figures a report draws from a run."""

import sys
from collections import defaultdict
from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from imsl.config.targets import import_target, require_trust
from imsl.data.contrast import is_contrast
from imsl.data.runs import NAMING_KEYS, Run
from imsl.errors import InputError
from imsl.report.catalogue import Catalogue
from imsl.report.exhibit import Exhibit
from imsl.report.general import ON_CONTRAST, general_catalogue, questions_catalogue
from imsl.report.prompts import prompt_exhibits

__all__ = ["Study", "exhibits_of"]


@dataclass(frozen=True)
class Study:
    """What is shown of some runs. Any corpus of choices or of texts has a general one, and each paper has its own.

    Args:
        exhibits: What `imsl report` draws from the study's runs. By default, a table of their metrics.
        dashboard: Gives the panels of each section of the W&B workspace.
        probed_as: The `study` of a job that probes one of these models, if it is another.
    """

    exhibits: Catalogue[Any] = field(default_factory=Catalogue)
    dashboard: Callable[[], Mapping[str, Sequence[Any]]] = dict
    probed_as: str | None = None


CHOICES = Study(general_catalogue("choices"))
TEXTS = Study(general_catalogue("texts"))
QUESTIONS = Study(questions_catalogue())
STAGE = Study(Catalogue({}))  # a stage only serves another job, and has nothing to show

# The short values of the key `study`. Any other study is named by the import path of its record.
STUDIES = {
    "choices": "imsl.study.CHOICES",
    "texts": "imsl.study.TEXTS",
    "questions": "imsl.study.QUESTIONS",
    "stage": "imsl.study.STAGE",
    "abductive": "imsl.abductive.study.STUDY",
    "abductive_probe": "imsl.abductive.study.PROBE_STUDY",
    "context": "context_probe.study.STUDY",
}


def find_study(name: str, trust_code: bool = True) -> Study:
    """The study of that name. A name that comes from a stored run needs the user's trust, unless it is built in."""
    require_trust(f"study={name}", [] if name in STUDIES else [name], trust_code)
    study = import_target(STUDIES.get(name, name))
    if not isinstance(study, Study):
        raise InputError(f"study={name} is not a Study. Name one of {', '.join(STUDIES)}, or your own as MODULE.NAME.")
    return study


def exhibits_of(runs: Sequence[Run], names: Collection[str] | None = None, trust_code: bool = True) -> list[Exhibit]:
    """The exhibits with those `names`, or else all that the runs can say something about."""
    by_study = defaultdict(list)
    for run in runs:
        if run.status == "damaged":
            print(f"Warning: a run is left out. {run.record['error']}", file=sys.stderr)
        # No table could name a run without those keys.
        if run.config.keys() >= NAMING_KEYS and not _only_serves_others(run):
            by_study[_study_of(run)].append(run)

    drawings = []
    for study, own_runs in sorted(by_study.items()):
        drawings.append((find_study(study, trust_code).exhibits, own_runs))
    shown = [run for _, own_runs in drawings for run in own_runs]
    if any(map(_is_about_repairs, shown)):
        drawings.append((ON_CONTRAST, shown))

    known = [name for catalogue, _ in drawings for name in catalogue.entries]
    unknown = [name for name in names or () if name not in known]
    if not known:
        raise InputError("These runs cannot give any exhibit.")
    if unknown:
        raise InputError(f"These runs cannot give {', '.join(unknown)}. They can give: {', '.join(known)}.")

    exhibits = []
    for catalogue, own_runs in drawings:
        own_names = None if names is None else [name for name in names if name in catalogue.entries]
        exhibits += catalogue.draw(own_runs, own_names)
    if names is None:
        exhibits += prompt_exhibits(shown)
    return exhibits


def _only_serves_others(run: Run) -> bool:
    """As a fold of a partial model does, and the job that scores the ablations of an attribution."""
    return run.config.get("partial", {}).get("fold") is not None or "attribution" in run.config


def _study_of(run: Run) -> str:
    study = str(run.config["study"])
    # A cross-validation scores none of a paper's splits, so its figures must not stand beside that paper's.
    if run.config["data"].get("folds"):
        return {"abductive": "choices", "abductive_probe": "choices", "context": "texts"}.get(study, study)
    return study


def _is_about_repairs(run: Run) -> bool:
    splits = run.record.get("data", {}).get("counts", ())
    return bool(run.config.get("repair")) or any(map(is_contrast, splits))
