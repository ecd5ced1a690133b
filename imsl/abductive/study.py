"""What the choice study supplies to the shared code. A module that needs torch or W&B is imported when it is used."""

from typing import Any

from imsl.abductive.exhibits import CATALOGUE
from imsl.abductive.exhibits.probes import PROBE_CATALOGUE
from imsl.abductive.questions import StoryQuestions
from imsl.models.saved import SavedModel
from imsl.study import Study


def _load(saved: SavedModel, device: str, precision: str, knowledge_path: str | None) -> Any:
    from imsl.abductive.inference import StoryModel

    return StoryModel(saved, device, precision, knowledge_path)


def _dashboard() -> dict[str, list[Any]]:
    from imsl.abductive.exhibits.dashboard import sections

    return sections()


STUDY = Study(
    CATALOGUE, _load, lambda language: {"stories": StoryQuestions()}, dashboard=_dashboard, probed_as="abductive_probe"
)
PROBE_STUDY = Study(PROBE_CATALOGUE)
