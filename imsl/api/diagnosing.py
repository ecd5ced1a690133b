"""`imsl diagnose`: the kind of diagnosis that is asked for, and running its jobs. See docs/reference/diagnosis.md."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Annotated, Any, NamedTuple

from pydantic import Field

from imsl.api.models import is_trained_here
from imsl.api.probing import is_language_model, shape_of
from imsl.api.ready_made_diagnosis import diagnosis_of_runs, plan_probes
from imsl.api.trained_diagnosis import DEFAULT_SWAPS, plans, trained_result
from imsl.api.training import ConfigDirs, composer_for, with_rows
from imsl.config.composition import key_of
from imsl.config.types import Count, Section
from imsl.data.files import forget_reads
from imsl.data.runs import Run
from imsl.diagnosis.result import DiagnosisResult
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.experiments import Experiment
from imsl.jobs.job import Job, sweep_name
from imsl.jobs.overrides import as_list, quoted
from imsl.jobs.sweep import finished_runs, run_each

OWN_WORK = {
    "repair": "To diagnose a repaired model, train it first and name its run as model=RUN.",
    "perturbation": "context.field says which field is the context.",
    "conditions": "swaps=N says how often the context is swapped.",
}
READY_MADE_SYSTEMS = ("likelihood", "generator", "server", "server_likelihood", "predictor")


class DiagnoseConfig(Section):
    """conf/diagnose.yaml says what each key means."""

    models: list[str] | str
    choosers: list[str] | str
    model: str | None
    swaps: Annotated[Count, Field(le=20)] | None
    experiment: str | None
    report: str | None

    def folder(self, job: Job) -> Path:
        """That of the page."""
        return Path(self.report or job.output / "reports" / "diagnosis").expanduser()


class PlannedDiagnosis(NamedTuple):
    """The jobs of a diagnosis, and the function that draws its conclusions from their runs, in that order."""

    jobs: Sequence[Job]
    conclude: Callable[[Sequence[Run]], DiagnosisResult]


def diagnose(
    *overrides: str, models: Sequence[str] = (), data: Any = None, config_dir: ConfigDirs = ()
) -> DiagnosisResult:
    """Does what `imsl diagnose` does, and returns the figures as DataFrames. It writes no page until you `save` it.

    Raises `InputError` for a mistake in the input, and `JobError` if a job fails.

    Args:
        overrides: `key=value`, as on the command line.
        models: Ready-made models, as the key `models` lists them.
        data: Rows in memory, in place of `data.path`, as `imsl.train` takes them.
        config_dir: One or more folders with config groups of your own.
    """
    forget_reads()
    if data is not None:
        overrides = with_rows(data, overrides, config_dir)
    if models:
        overrides = (*overrides, f"models=[{','.join(map(quoted, _listed(models)))}]")
    planned = plan_diagnosis(composer_for("diagnose", overrides, config_dir, launch.has_gpu))
    results = run_each(planned.jobs, sweep_name(planned.jobs, "diagnosis"))
    return planned.conclude(finished_runs(results, "diagnosis"))


def plan_diagnosis(composer: Composer) -> PlannedDiagnosis:
    """That of the composer's command."""
    invocation = composer.invocation
    own = []
    others = []
    for line in invocation.overrides:
        key = key_of(line)
        if key in OWN_WORK:
            raise InputError(f"{key} has no effect: a diagnosis sets it itself. {OWN_WORK[key]}")
        if key in DiagnoseConfig.model_fields:
            own.append(as_list(line) if key in ("models", "choosers") else line)
        else:
            others.append(line)
    if invocation.multirun and len(composer.expand(own, multirun=True)) > 1:
        raise InputError(f"{' '.join(own)}: these keys take one value. List several ready-made ones as models=[A,B].")

    request = DiagnoseConfig.of(composer.single(own))
    if not request.experiment and "data" not in map(key_of, others):
        raise InputError("data=… is required, such as data=magpie, or data=texts data.path=mine.csv.")
    training = Composer(invocation, "train", composer.has_gpu)
    if _is_of_ready_made(request, others, training):
        return _of_ready_made(request, others, composer)
    return _of_trained(request, others, training)


def _is_of_ready_made(request: DiagnoseConfig, overrides: Sequence[str], training: Composer) -> bool:
    """Whether nothing is to be trained. Two encoders that are trained say little about a language model."""
    if request.models:
        return True
    systems = [line.partition("=")[2] for line in overrides if key_of(line) == "system"]
    if systems:
        return systems[-1] in READY_MADE_SYSTEMS
    if request.experiment or training.invocation.multirun:
        return False
    if shape_of(training, overrides) == "open":
        if not request.model:
            raise InputError("Nothing is trained on open questions. Name the models that answer them as models=[A,B].")
        return True
    return bool(request.model and not is_trained_here(request.model) and launch.call(is_language_model, request.model))


def _of_ready_made(request: DiagnoseConfig, overrides: Sequence[str], composer: Composer) -> PlannedDiagnosis:
    if request.experiment or composer.invocation.multirun:
        raise InputError("Ready-made models are diagnosed on one data set, so leave out -m and experiment.")
    models = [*_listed(request.models), *filter(None, [request.model])]
    jobs = plan_probes(composer, models, overrides, request.swaps)
    choosers = _listed(request.choosers)
    return PlannedDiagnosis(
        jobs, partial(diagnosis_of_runs, jobs[0], choosers=choosers, folder=request.folder(jobs[0]))
    )


def _of_trained(request: DiagnoseConfig, overrides: Sequence[str], training: Composer) -> PlannedDiagnosis:
    if request.choosers:
        raise InputError("choosers has no effect: it chooses among `models`, and none is named.")
    if request.experiment:
        typed_jobs = Experiment.load(request.experiment).jobs(training, overrides)
    else:
        typed_jobs = training.jobs_of(training.expand(overrides, training.invocation.multirun))
    planned = plans(training, [job.overrides for job in typed_jobs], request.model, request.swaps or DEFAULT_SWAPS)

    jobs: list[Job] = []
    for plan in planned:
        for part in plan.jobs.values():
            jobs += part
    return PlannedDiagnosis(jobs, partial(trained_result, planned, folder=request.folder(jobs[0])))


def _listed(names: Sequence[str] | str) -> list[str]:
    return [names] if isinstance(names, str) else list(names)
