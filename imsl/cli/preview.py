from imsl.api.probing import unsplit
from imsl.errors import InputError
from imsl.jobs.compose import Composer
from imsl.study import find_study


def run(composer: Composer) -> None:
    config = composer.single()
    if not (preview := find_study(config["study"]).preview):
        raise InputError(f"study={config['study']} has no preview.")
    preview({**config, "data": unsplit(config["data"], composer.invocation.overrides)})
