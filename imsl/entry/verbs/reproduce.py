from pathlib import Path

from imsl.core.wandb_mode import resolve_mode
from imsl.entry import results
from imsl.entry.compose import Composer, key_of
from imsl.entry.dispatch import run_jobs
from imsl.entry.experiments import Experiment
from imsl.entry.studies import exhibits_of
from imsl.entry.sweep import sweep_name

CONFIG = "reproduce"
OWN_KEYS = ("experiment", "report")


def run(composer: Composer) -> int:
    overrides = composer.invocation.overrides
    own = composer.single([line for line in overrides if key_of(line) in OWN_KEYS])
    experiment = Experiment.load(str(own["experiment"]))
    jobs = experiment.jobs(composer.for_config("train"), [line for line in overrides if key_of(line) not in OWN_KEYS])
    group = sweep_name(jobs, experiment.name)
    outcomes = run_jobs(jobs, group, composer.invocation)
    status = results.show(outcomes)
    if jobs[0].config["dry_run"]:
        return status

    from imsl.report.publish import publish
    from imsl.report.summary_run import log_summary

    # A report goes where its runs went, so that `output=` moves everything a sweep writes.
    folder = Path(str(own["report"])) if own["report"] else jobs[0].output / "reports" / experiment.name
    exhibits = exhibits_of([run for outcome in outcomes if (run := outcome.run)], experiment.exhibits)
    print(f"Report: {publish(exhibits, folder, experiment.title)}")
    logger = jobs[0].config["logger"]
    if logger["name"] == "wandb" and (mode := resolve_mode(logger["mode"])) != "disabled":
        place = {"project": logger["project"], "entity": logger["entity"], "group": group}
        log_summary(exhibits, folder, **place, name=experiment.name, mode="online" if mode == "online" else "offline")
    return status
