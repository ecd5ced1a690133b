"""The tables and figures of Li et al. (2021), which runs on stories get."""

from imsl.abductive.exhibits import CATALOGUE
from imsl.abductive.exhibits.probes import PROBE_CATALOGUE
from imsl.config.targets import deferred
from imsl.study import Study

STUDY = Study(CATALOGUE, dashboard=deferred("imsl.abductive.exhibits.dashboard.sections"), probed_as="abductive_probe")
PROBE_STUDY = Study(PROBE_CATALOGUE)
