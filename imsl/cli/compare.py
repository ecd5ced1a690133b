"""`imsl compare`: runs, predictions made elsewhere, and models that are scored first, on the same examples."""

from collections.abc import Sequence
from difflib import get_close_matches

from imsl.api.comparing import DIFFERENCES, UNMATCHED, CompareOptions, ComparisonResult, compare_found, find_all
from imsl.api.model_jobs import jobs_for_models
from imsl.config.composition import key_of
from imsl.data.memory import gc_paused
from imsl.data.runs import Run
from imsl.errors import InputError, JobError
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.overrides import QUOTES, as_list, merged, quoted
from imsl.jobs.sweep import run_sweep
from imsl.report.publish import print_report

LISTS = ("runs", "models", "task", "names")  # keys whose values may be typed without square brackets
TEXTS = ("metric", "by", "cluster", "sheet")  # keys whose values may hold spaces and commas


class CompareConfig(CompareOptions):
    """conf/compare.yaml says what each key means."""

    runs: list[str] | str
    models: list[str] | str
    output: str
    title: str


def run(composer: Composer) -> None:
    """Writes the comparison's page, and prints its tables and where it is."""
    # An argument is a path, a key of the comparison, or a key that says how to score the models.
    paths = []
    own_overrides = []
    model_overrides = []
    for argument in composer.invocation.overrides:
        if "=" not in argument:
            paths.append(argument)
        elif key_of(argument).partition(".")[0] in CompareConfig.model_fields:
            own_overrides.append(_for_hydra(argument))
        elif key_of(argument) == "report":  # which is how `imsl probe` and `imsl diagnose` name their folder
            raise InputError("report is not a key of imsl compare. Name the folder for its page as output=FOLDER.")
        else:
            model_overrides.append(argument)

    request = CompareConfig.of(composer.single(own_overrides))
    if model_overrides and not request.models:
        raise _without_effect(key_of(model_overrides[0]))
    if request.models:
        found = find_all([*paths, *_listed(request.runs)], request)  # first, so that a mistake in them costs no scoring
        found += find_all(_scored(_listed(request.models), model_overrides, composer), request)
        _show(compare_found(found, request), request)
    else:
        with gc_paused():  # until the answers are freed, or the collector would go through them all after each step
            _show(compare_found(find_all([*paths, *_listed(request.runs)], request), request), request)


def _show(result: ComparisonResult, request: CompareConfig) -> None:
    page = result.save(request.output, request.title)
    print_report(result.exhibits)
    if result.other_metrics:
        print(f"Other values for `metric`: {', '.join(result.other_metrics)}.")
    print(f"Report: {page}. The examples on which they differ: {page.parent / DIFFERENCES}")
    print(f"The table for a paper: {page.parent / 'tables' / 'comparison.tex'}")
    if not result.unmatched.empty:
        print(f"The examples that only some systems have: {page.parent / UNMATCHED}")


def _for_hydra(argument: str) -> str:
    """One of the comparison's own keys, with quotes where Hydra would not read what the user means."""
    key, _, value = argument.partition("=")
    if value in ("", "null") or value.startswith((*QUOTES, "{")):
        return argument
    if key in LISTS:
        return as_list(argument)
    if key in TEXTS or key.startswith("columns."):
        return f"{key}={quoted(value)}"
    return argument


def _without_effect(key: str) -> InputError:
    message = f"{key} is not a key of imsl compare. Any other key says how to score `models`, and none is named."
    close = get_close_matches(key.removeprefix("data.").partition(".")[0], CompareConfig.model_fields, n=1)
    return InputError(f"{message} Did you mean {close[0]}?" if close else message)


def _scored(models: Sequence[str], overrides: Sequence[str], composer: Composer) -> list[Run]:
    """For each model, the run of a probe that scores it on the intact input."""
    probing = Composer(composer.invocation, "probe", composer.has_gpu)
    (shared,) = probing.expand(merged(["conditions=[]"], overrides), multirun=False)
    jobs = jobs_for_models(probing, models, shared)

    runs = []
    for result in run_sweep(jobs, sweep_name(jobs, "compare"), probing):
        if result.error or not result.run:
            raise JobError(f"{result.name} could not be scored: {result.error or 'it was a dry run.'}")
        runs.append(result.run)
    return runs


def _listed(names: list[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else names
