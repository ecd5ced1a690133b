"""What the choice study supplies to the shared code."""

from imsl.abductive.exhibits import CATALOGUE
from imsl.abductive.exhibits.probes import PROBE_CATALOGUE
from imsl.abductive.preview import preview
from imsl.abductive.questions import ChoiceQuestions, StoryQuestions
from imsl.config.targets import deferred
from imsl.report.general import general_catalogue
from imsl.study import Study

STUDY = Study(
    exhibits=CATALOGUE,
    load=deferred("imsl.abductive.inference.StoryModel"),
    questions=lambda language, trained: {"stories": StoryQuestions()},
    preview=preview,
    dashboard=deferred("imsl.abductive.exhibits.dashboard.sections"),
    probed_as="abductive_probe",
)
PROBE_STUDY = Study(PROBE_CATALOGUE)
CHOICES_STUDY = Study(
    exhibits=general_catalogue("choices"),
    load=deferred("imsl.abductive.inference.ChoiceModel"),
    questions=lambda language, trained: {"choices": ChoiceQuestions(trained.trained_fields or ())},
    preview=preview,
)
