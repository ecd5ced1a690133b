from imsl.api.comparing import DIFFERENCES, CompareConfig, compare_runs, runs_in
from imsl.api.probing import probe_job
from imsl.config.composition import key_of
from imsl.errors import InputError, JobError
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.overrides import as_list, merged, quoted
from imsl.jobs.sweep import run_sweep

LISTS = ("runs", "models")


def run(composer: Composer) -> None:
    lines = composer.invocation.overrides
    folders, keys = [line for line in lines if "=" not in line], [line for line in lines if "=" in line]
    own = [line for line in keys if key_of(line) in CompareConfig.model_fields]
    for_models = [line for line in keys if line not in own]
    request = CompareConfig.of(composer.single([as_list(line) if key_of(line) in LISTS else line for line in own]))
    groups = [runs_in(folder) for folder in (*folders, *_listed(request.runs))]
    if for_models and not request.models:
        raise InputError(f"{key_of(for_models[0])} has no effect: it says how to score `models`, and none is named.")
    if request.models:
        probing = Composer(composer.invocation, "probe", composer.has_gpu)
        (overrides,) = probing.expand(merged(["conditions=[]"], for_models), False)
        jobs = [probe_job(probing, [f"model={quoted(model)}", *overrides]) for model in _listed(request.models)]
        for result in run_sweep(jobs, sweep_name(jobs, "compare"), probing):
            if result.error or not result.run:
                raise JobError(f"{result.name} could not be scored: {result.error or 'it was a dry run.'}")
            groups.append([result.run])
    page = compare_runs(groups, request)
    print(f"Report: {page}. The examples on which they differ: {page.parent / DIFFERENCES}")


def _listed(names: list[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else names
