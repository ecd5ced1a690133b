"""What the context study supplies to the shared code. A module that is slow to import is imported when it is used."""

from typing import Any

from context_probe.exhibits import CATALOGUE
from context_probe.preview import preview
from imsl.config.targets import deferred
from imsl.data.questions import Questions
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.report.catalogue import Catalogue
from imsl.study import Study


def _load(saved: SavedModel, device: str, precision: str, knowledge_path: str | None) -> Any:
    from context_probe.inference import PairModel

    if knowledge_path is not None:
        raise InputError("Only a model of system=mhka reads a knowledge file.")
    return PairModel(saved, device, precision)


def _questions(language: str) -> dict[str, Questions]:
    from context_probe.questions import PairQuestions

    return {"pairs": PairQuestions("pair", language), "narratives": PairQuestions("narrative", language)}


STUDY = Study(CATALOGUE, _load, _questions, preview, deferred("context_probe.exhibits.dashboard.sections"))
STAGE_STUDY = Study(Catalogue({}))
