from imsl.cli.summary import show
from imsl.jobs import multirun
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import run_sweep


def run(composer: Composer) -> int:
    if composer.invocation.sweeper:
        return _search(composer)
    jobs = composer.jobs()
    return show(run_sweep(jobs, sweep_name(jobs), composer.invocation))


def _search(composer: Composer) -> int:
    trials, objective = multirun.search(run_sweep, composer)
    status = show(trials) if trials else 1
    if values := {trial.folder: multirun.objective_of(trial, objective) for trial in trials if not trial.error}:
        best = (min if "hydra.sweeper.direction=minimize" in composer.invocation.sweeper else max)(values.values())
        first, *ties = (folder for folder, value in values.items() if value == best)
        tied = f", tied with {len(ties)} more" if ties else ""
        print(f"Best of {len(values)} trials, with {objective} {best:.2%}{tied}: {first}")
    return status
