from dataclasses import replace
from pathlib import Path

from imsl.cli.summary import show
from imsl.config.composition import AS_PUBLISHED, key_of
from imsl.config.schema import LoggerConfig
from imsl.jobs.compose import Composer
from imsl.jobs.experiments import Experiment
from imsl.jobs.job import sweep_name
from imsl.jobs.sweep import run_sweep
from imsl.report.publish import publish
from imsl.study import exhibits_of
from imsl.tracking.wandb_mode import resolve_mode

OWN_KEYS = ("experiment", "report")


def run(composer: Composer) -> int:
    overrides = composer.invocation.overrides
    own = composer.single([line for line in overrides if key_of(line) in OWN_KEYS])
    experiment = Experiment.load(str(own["experiment"]))
    invocation = replace(composer.invocation, defaults=AS_PUBLISHED)
    training = Composer(invocation, "train", composer.has_gpu)
    jobs = experiment.jobs(training, [line for line in overrides if key_of(line) not in OWN_KEYS])
    group = sweep_name(jobs, experiment.name)
    results = run_sweep(jobs, group, training)
    status = show(results)
    if jobs[0].config["dry_run"]:
        return status

    # A report goes where its runs went, so that `output=` moves everything a sweep writes.
    folder = own["report"] or jobs[0].output / "reports" / experiment.name
    exhibits = exhibits_of([run for result in results if (run := result.run)], experiment.exhibits)
    print(f"Report: {publish(exhibits, folder, experiment.title)}")
    logger, is_typed = LoggerConfig.of(jobs[0].config["logger"]), "logger.mode" in jobs[0].typed
    if logger.name == "wandb" and (mode := resolve_mode(logger.mode, is_typed)) != "disabled":
        from imsl.report.summary_run import log_summary  # W&B takes seconds to import

        place = {"project": logger.project, "entity": logger.entity, "tags": logger.listed_tags, "group": group}
        log_summary(
            exhibits,
            Path(folder).expanduser(),
            **place,
            name=experiment.name,
            mode=mode,
            upload_texts=logger.upload_texts,
        )
    return status
