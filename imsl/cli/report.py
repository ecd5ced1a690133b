from pathlib import Path

from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.jobs.compose import Composer
from imsl.report.publish import publish
from imsl.study import exhibits_of


def run(composer: Composer) -> None:
    config = composer.single()
    root = Path(config["runs"]).expanduser()
    if not (runs := find_runs(root)):
        raise InputError(f"runs: there is no run folder in {root}. Train first, or name another folder.")
    names = [config["exhibits"]] if isinstance(config["exhibits"], str) else config["exhibits"]
    exhibits = exhibits_of(runs, names, config["trust_code"])
    print(f"Report: {publish(exhibits, config['output'] or root / 'reports' / 'all', str(config['title']))}")
