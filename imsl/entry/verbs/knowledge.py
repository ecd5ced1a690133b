from imsl.entry import launch
from imsl.entry.compose import Composer

CONFIG = "knowledge"


def run(composer: Composer) -> int:
    config = composer.single()
    count = launch.call("imsl.abductive.knowledge.mhka:write_knowledge_file", config)
    print(f"Wrote {count:,} inferences to {config['output']}. Train on them with system=mhka knowledge.path=…")
    return 0
