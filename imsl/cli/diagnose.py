from pathlib import Path

from imsl.api.diagnosing import DiagnoseConfig, plans, write_page
from imsl.cli.summary import show
from imsl.config.composition import key_of
from imsl.diagnosis.page import Diagnosis
from imsl.errors import InputError, JobError
from imsl.jobs.compose import Composer
from imsl.jobs.experiments import Experiment
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import run_each


def run(composer: Composer) -> int:
    invocation = composer.invocation
    own = [line for line in invocation.overrides if key_of(line) in DiagnoseConfig.model_fields]
    others = [line for line in invocation.overrides if line not in own]
    if invocation.multirun and len(composer.expand(own, multirun=True)) > 1:
        raise InputError(
            f"{' '.join(own)}: these keys take one value. Diagnose each in turn, which shares the training."
        )
    request, training = DiagnoseConfig.of(composer.single(own)), Composer(invocation, "train", composer.has_gpu)
    if request.experiment:
        combinations = [job.overrides for job in Experiment.load(request.experiment).jobs(training, others)]
    elif "data" in map(key_of, others):
        combinations = [job.overrides for job in training.jobs_of(training.expand(others, invocation.multirun))]
    else:
        raise InputError("data=… is required, such as data=magpie, or data=texts data.path=mine.csv.")
    planned = plans(training, combinations, request)
    jobs = [job for plan in planned for part in plan.jobs.values() for job in part]
    results = run_each(jobs, sweep_name(jobs, "diagnosis"))
    if jobs[0].config["dry_run"]:
        return show(results)
    if failed := next((result for result in results if result.error), None):
        raise JobError(f"There is no diagnosis without {failed.name}: {failed.error}")

    runs, diagnoses = (run for result in results if (run := result.run)), []
    for number, plan in enumerate(planned, 1):
        evidence = plan.evidence({name: [next(runs) for _ in part] for name, part in plan.jobs.items()})
        name = "diagnosis" if len(planned) == 1 else f"diagnosis-{number}-{evidence.whole.config['data.name']}"
        diagnoses.append(Diagnosis(evidence, name, plan.typed))
    folder = Path(request.report or jobs[0].output / "reports" / "diagnosis").expanduser()
    print(f"Page: {write_page(diagnoses, folder)}. The examples' scores are beside it, in CSV.")
    return 0
