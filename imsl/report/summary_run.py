"""One W&B run that holds a sweep's tables and figures and, if the user asks, its page."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

import wandb

from imsl.errors import require_choice
from imsl.report.exhibit import Exhibit
from imsl.report.outline import Outline
from imsl.report.tables import plain_values
from imsl.tracking.wandb_mode import resolve_mode
from imsl.tracking.wandb_runs import expendable, wandb_run

JOB_TYPE = "summary"


def log_summary(
    exhibits: Sequence[Exhibit], output: Path, *, mode: Any, upload_texts: bool = False, **about: Any
) -> None:
    """Log what `publish` wrote to `output`, as `tables/NAME` and `figures/NAME`.

    The `page` and the tables that quote the data are logged only with `upload_texts`. That holds offline too, since
    such a run may be synced later. `about` gives the `project`, `entity`, `group` and `name` of the run.
    """
    require_choice("mode", mode, ("offline", "online"))
    resolve_mode(mode)  # refuses to go online without a key, where W&B would ask for one
    with expendable(), wandb_run(output, mode, job_type=JOB_TYPE, **about) as run:
        logged: dict[str, object] = {}
        if upload_texts:
            logged["page"] = wandb.Html(str(output / "index.html"), inject=False)
        for exhibit in exhibits:
            for table in exhibit.all_tables:
                if table.quotes_data and not upload_texts:
                    continue
                header, rows = plain_values(table)
                stem, data = exhibit.stem(table), [[*row, exhibit.small_print] for row in rows]
                logged[f"tables/{stem}"] = wandb.Table([*header, "Setting"], data, allow_mixed_types=True)
        for stem, (figure, _) in Outline("", exhibits).figures.items():
            logged[f"figures/{stem}"] = wandb.Image(output / "figures" / f"{stem}.png", caption=figure.caption)
        run.log(logged)
