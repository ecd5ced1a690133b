from omegaconf import DictConfig

from imsl.cli.summary import show
from imsl.jobs import multirun, plugins
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import run_part, run_sweep


def run(composer: Composer) -> int:
    invocation = composer.invocation
    if invocation.sweeper or invocation.config_dirs or invocation.config_path:  # a config may hold a sweep
        settings = composer.hydra_settings(invocation.overrides)
        composer = composer.with_sweep_of(settings)
        if plugins.has_sweeper(settings):
            return _search(composer, settings)
    jobs = composer.jobs()
    return show(run_sweep(jobs, sweep_name(jobs), composer))


def _search(composer: Composer, settings: DictConfig) -> int:
    trials, objective, maximises = multirun.search(run_part, composer, settings)
    status = show(trials) if trials else 1
    if values := {trial.folder: multirun.objective_of(trial, objective) for trial in trials if not trial.error}:
        best = (max if maximises else min)(values.values())
        first, *ties = (folder for folder, value in values.items() if value == best)
        tied = f", tied with {len(ties)} more" if ties else ""
        print(f"Best of {len(values)} trials, with {objective} {best:.2%}{tied}: {first}")
    return status
