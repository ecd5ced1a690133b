from pathlib import Path

from rich.filesize import decimal

from imsl.api.storage import Part, prune
from imsl.cli.summary import print_table
from imsl.config.types import Amount, Flag, Section
from imsl.jobs.compose import Composer


class PruneConfig(Section):
    """conf/prune.yaml says what each key means."""

    runs: str
    remove: Part | list[Part]
    older_than_days: Amount
    dry_run: Flag


def run(composer: Composer) -> None:
    config = PruneConfig.of(composer.single())
    parts = config.remove if isinstance(config.remove, list) else [config.remove]
    found = list(prune(Path(config.runs).expanduser(), parts, config.older_than_days, config.dry_run))
    print_table(("folder", "what", "size"), [(str(path), what, decimal(size)) for path, what, size in found])
    total = decimal(sum(size for _, _, size in found))
    print(f"This would free {total}. Add dry_run=false to delete it." if config.dry_run else f"Freed {total}.")
