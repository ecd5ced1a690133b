from imsl.api.fetching import fetch_all
from imsl.config.composition import key_of
from imsl.data.files import cache_folder
from imsl.jobs import launch
from imsl.jobs.compose import Composer
from imsl.jobs.experiments import Experiment
from imsl.jobs.overrides import merged

# A login node has no GPU, but the jobs that it prepares will. As a dry run, they are not held to its memory.
DEFAULTS, HERE = ["scale=paper"], ["trainer.accelerator=cpu", "trainer.devices=1", "logger=csv", "dry_run=true"]


def run(composer: Composer) -> None:
    given = {key_of(line): line for line in composer.invocation.overrides}
    experiment = given.pop("experiment", None)
    overrides = merged(DEFAULTS, list(given.values()), HERE)
    if experiment:
        jobs = Experiment.load(experiment.partition("=")[2]).jobs(composer, merged(overrides, ["seed=0"]))
    else:
        jobs = composer.jobs_of(composer.expand(overrides, multirun=True))
    with_models = bool(experiment or given.keys() & {"system", "backbone.name"})
    for name in launch.call(fetch_all, jobs, with_models):
        print(f"Ready: {name}")
    print(f"Corpora are kept in {cache_folder('corpora')}. On the nodes, set HF_HUB_OFFLINE=1.")
