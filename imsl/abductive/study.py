"""What the choice study supplies to the shared code."""

from imsl.abductive.exhibits import CATALOGUE
from imsl.abductive.exhibits.probes import PROBE_CATALOGUE
from imsl.abductive.questions import StoryQuestions
from imsl.config.targets import deferred
from imsl.study import Study

STUDY = Study(
    exhibits=CATALOGUE,
    load=deferred("imsl.abductive.inference.StoryModel"),
    questions=lambda language: {"stories": StoryQuestions()},
    dashboard=deferred("imsl.abductive.exhibits.dashboard.sections"),
    probed_as="abductive_probe",
)
PROBE_STUDY = Study(PROBE_CATALOGUE)
