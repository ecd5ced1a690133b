from imsl.config.composition import key_of
from imsl.config.schema import JobConfig
from imsl.config.targets import deferred
from imsl.config.types import is_under
from imsl.errors import InputError
from imsl.jobs import launch
from imsl.jobs.compose import Composer

TRAINING_KEYS = {"backbone", "batch", "callbacks", "checkpoint", "head", "init", "loss", "nli", "optimizer", "tuning"}


def run(composer: Composer) -> None:
    if unread := [key for key in map(key_of, composer.invocation.overrides) if is_under(key, TRAINING_KEYS)]:
        raise InputError(f"{unread[0]} has no effect: this verb trains nothing. The keys that apply: data, knowledge.")
    config = JobConfig.of(composer.single())
    count = launch.call(deferred("imsl.abductive.knowledge.mhka.write_knowledge_file"), config)
    print(f"Wrote {count:,} inferences to {config.output}. Train on them with system=mhka knowledge.path=…")
