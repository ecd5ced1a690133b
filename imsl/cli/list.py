from datetime import datetime
from pathlib import Path

from rich.filesize import decimal

from imsl.api.storage import list_caches, list_runs
from imsl.cli.summary import print_table
from imsl.jobs.compose import Composer


def run(composer: Composer) -> None:
    runs, caches = list_runs(Path(composer.single()["runs"]).expanduser()), list_caches()
    rows = [
        (
            str(item.path),
            item.kind,
            f"{datetime.fromtimestamp(item.changed):%Y-%m-%d}",
            decimal(item.size),
            decimal(item.weights) if item.weights else "–",
        )
        for item in (*runs, *caches)
        if item.size
    ]
    print_table(("folder", "status", "changed", "size", "of that, weights"), rows)
    in_runs, in_caches = (decimal(sum(item.size for item in items)) for items in (runs, caches))
    print(f"{len(runs):,} runs take {in_runs}, and the caches {in_caches}.")
    print("`imsl prune --help` says how to free some of it. Pretrained models are listed by `hf cache ls`.")
