"""The tables and figures of Cheng and Bhat (2024), which runs on pairs and narratives get."""

from context_probe.exhibits import CATALOGUE
from imsl.config.targets import deferred
from imsl.study import Study

STUDY = Study(CATALOGUE, dashboard=deferred("context_probe.exhibits.dashboard.sections"))
