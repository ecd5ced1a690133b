from imsl.entry import results
from imsl.entry.compose import Composer
from imsl.entry.dispatch import run_jobs
from imsl.entry.sweep import sweep_name

CONFIG = "train"


def run(composer: Composer) -> int:
    jobs = composer.jobs(composer.invocation.overrides, composer.invocation.multirun)
    return results.show(run_jobs(jobs, sweep_name(jobs), composer.invocation))
