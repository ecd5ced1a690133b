from imsl.api.previewing import preview
from imsl.api.probing import unsplit
from imsl.jobs.compose import Composer


def run(composer: Composer) -> None:
    config = composer.single()
    preview({**config, "data": unsplit(config["data"], composer.invocation.overrides)})
