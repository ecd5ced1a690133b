from imsl.config.schema import JobConfig
from imsl.config.targets import deferred
from imsl.jobs import launch
from imsl.jobs.compose import Composer


def run(composer: Composer) -> None:
    config = JobConfig.of(composer.single())
    count = launch.call(deferred("imsl.abductive.knowledge.mhka.write_knowledge_file"), config)
    print(f"Wrote {count:,} inferences to {config.output}. Train on them with system=mhka knowledge.path=…")
