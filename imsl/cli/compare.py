"""`imsl compare`: runs, and models that are scored first, side by side on the same examples."""

from collections.abc import Sequence

from imsl.api.comparing import DIFFERENCES, CompareConfig, compare_runs, runs_in
from imsl.api.probing import probe_job
from imsl.config.composition import key_of
from imsl.data.runs import Run
from imsl.errors import InputError, JobError
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.overrides import as_list, merged, quoted
from imsl.jobs.sweep import run_sweep

LISTS = ("runs", "models")  # keys whose values may be typed without square brackets


def run(composer: Composer) -> None:
    """Writes the comparison's page, and prints where it is."""
    # An argument is a folder of runs, a key of the comparison, or a key that says how to score the models.
    folders = []
    own_overrides = []
    model_overrides = []
    for argument in composer.invocation.overrides:
        if "=" not in argument:
            folders.append(argument)
        elif key_of(argument) in LISTS:
            own_overrides.append(as_list(argument))
        elif key_of(argument) in CompareConfig.model_fields:
            own_overrides.append(argument)
        else:
            model_overrides.append(argument)

    request = CompareConfig.of(composer.single(own_overrides))
    groups = [runs_in(folder) for folder in (*folders, *_listed(request.runs))]
    if request.models:
        for scored in _scored(_listed(request.models), model_overrides, composer):
            groups.append([scored])
    elif model_overrides:
        key = key_of(model_overrides[0])
        raise InputError(f"{key} has no effect: it says how to score `models`, and none is named.")

    page = compare_runs(groups, request)
    print(f"Report: {page}. The examples on which they differ: {page.parent / DIFFERENCES}")


def _scored(models: Sequence[str], overrides: Sequence[str], composer: Composer) -> list[Run]:
    """For each model, the run of a probe that scores it on the intact input."""
    probing = Composer(composer.invocation, "probe", composer.has_gpu)
    (shared,) = probing.expand(merged(["conditions=[]"], overrides), multirun=False)
    jobs = [probe_job(probing, [f"model={quoted(model)}", *shared]) for model in models]

    runs = []
    for result in run_sweep(jobs, sweep_name(jobs, "compare"), probing):
        if result.error or not result.run:
            raise JobError(f"{result.name} could not be scored: {result.error or 'it was a dry run.'}")
        runs.append(result.run)
    return runs


def _listed(names: list[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else names
