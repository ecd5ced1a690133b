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
    print(
        f"{len(runs):,} runs take {decimal(sum(item.size for item in runs))}, and the caches {decimal(sum(item.size for item in caches))}."
    )
    print("`imsl prune --help` says how to free some of it. Pretrained models are listed by `hf cache ls`.")
