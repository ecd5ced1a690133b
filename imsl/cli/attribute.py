"""`imsl attribute`: runs its two jobs, writes the page with the shaded sentences, and prints what they show."""

from pathlib import Path

from imsl.api.attributing import AttributeConfig, ablating_job, answering_job, write_attribution
from imsl.cli.summary import show
from imsl.config.composition import key_of
from imsl.errors import InputError
from imsl.jobs.compose import Composer
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import finished_runs, run_each
from imsl.report.attribution.exhibit import FILE
from imsl.report.publish import print_report


def run(composer: Composer) -> int:
    overrides = composer.invocation.overrides
    if composer.invocation.multirun:
        raise InputError("-m has no meaning here: an attribution is of one model on one split.")
    if "models" in map(key_of, overrides):
        raise InputError("An attribution is of one model. Name it as model=NAME.")
    own = [line for line in overrides if key_of(line) in AttributeConfig.model_fields]
    request = AttributeConfig.of(composer.single(own))

    answering = answering_job(composer, [line for line in overrides if line not in own])
    group = sweep_name([answering], "attribution")
    results = run_each([answering], group)
    if answering.config["dry_run"]:
        return show(results)
    (answers,) = finished_runs(results, "attribution")
    (ablations,) = finished_runs(run_each([ablating_job(answering, answers, request.draws)], group), "attribution")

    folder = Path(request.report or answering.output / "reports" / "attribution").expanduser()
    page, exhibits = write_attribution(answers, ablations, folder)
    print_report(exhibits)
    print(f"Page, with the sentences shaded: {page}. Their weights: {page.parent / FILE}")
    return 0
