import os
import sys

from imsl.core.build import build
from imsl.core.errors import InputError
from imsl.entry.compose import Composer
from imsl.entry.whole_file import unsplit

CONFIG = "preview"


def run(composer: Composer) -> int:
    config = composer.single()

    from context_probe.conditions import Condition
    from context_probe.corpus import Corpus
    from context_probe.preview import preview

    condition = Condition(build(config["perturbation"]), config["idiom"])
    corpus = build(unsplit(config["data"], composer.invocation.overrides), skip=["fraction"])
    if not isinstance(corpus, Corpus):
        raise InputError(f"data={config['data']['name']} holds stories. `imsl preview` shows pairs and narratives.")
    try:
        preview(corpus, condition, config["seed"], config["format"], config["limit"])
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    return 0
