"""One W&B run that holds a sweep's tables, figures and page."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Literal

import wandb

from imsl.config.wandb_mode import quiet_environment, resolve_mode
from imsl.errors import InputError, require_choice
from imsl.report.exhibit import Exhibit
from imsl.report.tables import plain_values

JOB_TYPE = "summary"


def log_summary(
    exhibits: Sequence[Exhibit],
    output: Path,
    *,
    project: str,
    entity: str | None,
    group: str | None,
    name: str,
    mode: Literal["offline", "online"],
) -> None:
    """Log what `publish` wrote to `output`, as `tables/NAME`, `figures/NAME` and `page`."""
    require_choice("mode", mode, ("offline", "online"))
    resolve_mode(mode)  # refuses to go online without a key, where W&B would ask for one
    os.environ.update(quiet_environment())
    try:
        run = wandb.init(
            project=project,
            entity=entity,
            group=group,
            name=name,
            job_type=JOB_TYPE,
            mode=mode,
            dir=output,
            reinit="create_new",
            settings=wandb.Settings(console="off", x_disable_stats=True),
        )
    except wandb.Error as error:
        raise InputError(f"W&B did not start the summary run: {error}\nThe report is in {output}.") from error
    with run:
        logged: dict[str, object] = {"page": wandb.Html(str(output / "index.html"), inject=False)}
        for exhibit in exhibits:
            for table in exhibit.all_tables:
                header, rows = plain_values(table)
                logged[f"tables/{exhibit.stem(table)}"] = wandb.Table(
                    columns=[*header, "Setting"], data=[[*row, exhibit.setting] for row in rows], allow_mixed_types=True
                )
            for figure in exhibit.figures:
                stem = exhibit.stem(figure)
                logged[f"figures/{stem}"] = wandb.Image(output / "figures" / f"{stem}.png", caption=figure.caption)
        run.log(logged)
