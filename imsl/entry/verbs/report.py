from pathlib import Path

from imsl.core.errors import InputError
from imsl.core.runs import find_runs
from imsl.entry.compose import Composer
from imsl.entry.studies import exhibits_of

CONFIG = "report"


def run(composer: Composer) -> int:
    config = composer.single()
    root = Path(str(config["runs"])).expanduser()
    runs = find_runs(root)
    if not runs:
        raise InputError(f"runs: there is no run folder in {root}. Train first, or name another folder.")
    names = [config["exhibits"]] if isinstance(config["exhibits"], str) else config["exhibits"]

    from imsl.report.publish import publish

    output = Path(str(config["output"])).expanduser() if config["output"] else root / "reports" / "all"
    print(f"Report: {publish(exhibits_of(runs, names), output, str(config['title']))}")
    return 0
