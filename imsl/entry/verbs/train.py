from imsl.entry import results
from imsl.entry.compose import Composer
from imsl.entry.sweep import run_sweep, sweep_name

CONFIG = "train"


def run(composer: Composer) -> int:
    jobs = composer.jobs(composer.invocation.overrides, composer.invocation.multirun)
    return results.show(run_sweep(jobs, sweep_name(jobs)))
