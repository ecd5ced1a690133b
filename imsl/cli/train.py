"""`imsl train`, and `python run.py`: one job, a sweep, or the search of a Hydra sweeper."""

from omegaconf import DictConfig

from imsl.cli.summary import show
from imsl.jobs import multirun, plugins
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import run_part, run_sweep


def run(composer: Composer) -> int:
    """Runs the command's jobs, prints their results, and returns the exit status."""
    invocation = composer.invocation
    # The sweep may also be described in Hydra's own keys, on the command line or in a config of the user's.
    if invocation.sweeper or invocation.config_dirs or invocation.config_path:
        settings = composer.hydra_settings(invocation.overrides)
        composer = composer.with_sweep_of(settings)
        if plugins.has_sweeper(settings):
            return _search(composer, settings)

    jobs = composer.jobs()
    results = run_sweep(jobs, sweep_name(jobs), composer)
    return show(results)


def _search(composer: Composer, settings: DictConfig) -> int:
    """Lets a sweeper such as Optuna's choose the jobs, and names the best one."""
    trials, objective, maximises = multirun.search(run_part, composer, settings)
    if not trials:
        return 1
    status = show(trials)

    values = {trial.folder: multirun.objective_of(trial, objective) for trial in trials if not trial.error}
    if values:
        best = max(values.values()) if maximises else min(values.values())
        winners = [folder for folder, value in values.items() if value == best]
        tied = f", tied with {len(winners) - 1} more" if len(winners) > 1 else ""
        print(f"Best of {len(values)} trials, with {objective} {best:.2%}{tied}: {winners[0]}")
    return status
