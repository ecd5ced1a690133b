from imsl.config.schema import JobConfig
from imsl.jobs import launch
from imsl.jobs.compose import Composer

CONFIG = "knowledge"


def run(composer: Composer) -> int:
    config = JobConfig.of(composer.single())
    count = launch.call(_generate, config)
    print(f"Wrote {count:,} inferences to {config.output}. Train on them with system=mhka knowledge.path=…")
    return 0


def _generate(config: JobConfig) -> int:
    from imsl.abductive.knowledge.mhka import write_knowledge_file

    return write_knowledge_file(config)
