"""What the context study supplies to the shared code. A module that is slow to import is imported when it is used."""

from typing import Any

from context_probe.exhibits import CATALOGUE
from context_probe.preview import preview
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred
from imsl.data.questions import Questions
from imsl.errors import InputError
from imsl.models.saved import SavedModel
from imsl.report.catalogue import Catalogue
from imsl.report.general import general_catalogue
from imsl.study import Study


def _load(saved: SavedModel, device: str, precision: str, knowledge_path: str | None) -> Any:
    from context_probe.inference import PairModel, TextModel

    if knowledge_path is not None:
        raise InputError("Only a model of system=mhka reads a knowledge file.")
    return (TextModel if _is_of_texts(saved.config) else PairModel)(saved, device, precision)


def _is_of_texts(trained: JobConfig) -> bool:
    return bool(trained.to_dict().get("trained_classes"))


def _questions(language: str, trained: JobConfig) -> dict[str, Questions]:
    from context_probe.questions import PairQuestions, TextQuestions
    from context_probe.readers.marks import trained_rule

    marks = trained_rule(trained.data)
    if _is_of_texts(trained):
        return {"texts": TextQuestions(language, trained.trained_fields or (), trained["trained_classes"], marks)}
    return {"pairs": PairQuestions("pair", language, marks), "narratives": PairQuestions("narrative", language, marks)}


STUDY = Study(CATALOGUE, _load, _questions, preview, deferred("context_probe.exhibits.dashboard.sections"))
TEXTS_STUDY = Study(general_catalogue("texts"), _load, _questions, preview)
STAGE_STUDY = Study(Catalogue({}))
