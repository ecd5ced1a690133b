"""A saved W&B workspace, built from the sections that each study supplies."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import wandb
from wandb_workspaces import workspaces
from wandb_workspaces.reports import v2 as panels

from imsl.data.files import write_json
from imsl.errors import InputError
from imsl.tracking.wandb_mode import resolve_mode

OVER_SEEDS: Any = {"groupby": panels.Config("variant"), "groupby_aggfunc": "mean", "groupby_rangefunc": "stddev"}


def table_panel(stem: str) -> panels.WeavePanelSummaryTable:
    return panels.WeavePanelSummaryTable(table_name=f"tables/{stem}")


def figure_panel(title: str, stem: str) -> panels.MediaBrowser:
    return panels.MediaBrowser(title=title, media_keys=[f"figures/{stem}"])


def bar_panel(title: str, metrics: list[Any]) -> panels.BarPlot:
    return panels.BarPlot(title=title, metrics=metrics, max_runs_to_show=100, **OVER_SEEDS)


def build_workspace(
    sections: Mapping[str, Sequence[Any]], *, project: str, entity: str | None = None, name: str = "imsl"
) -> workspaces.Workspace:
    """A workspace whose runs table has one row for each variant, with its seeds inside. Uses no network."""
    runs = workspaces.RunsetSettings(groupby=[workspaces.Config("variant")])
    shown = [workspaces.Section(name=title, panels=list(members), is_open=True) for title, members in sections.items()]
    return workspaces.Workspace(entity=entity or "", project=project, name=name, sections=shown, runset_settings=runs)


def write_spec(workspace: workspaces.Workspace, path: Path) -> Path:
    """Write the view as the library would send it, checked against the library's schema. Uses no network."""
    # The library has no public way to serialise a workspace without saving it.
    spec = workspace._to_model().spec
    content = spec.model_dump(mode="json", by_alias=True, exclude_none=True)
    type(spec).model_validate(content)
    write_json(path, content)
    return path


def save_workspace(workspace: workspaces.Workspace) -> str:
    """Save the workspace as a new view on the W&B server and return its address."""
    resolve_mode("online")  # refuses without a key, where W&B would ask for one
    try:
        workspace.entity = workspace.entity or wandb.Api().default_entity or ""
        return workspace.save().url
    except wandb.Error as error:
        raise InputError(
            f"W&B did not save the dashboard: {error}\n"
            f"Run `wandb login`, and check that the project {workspace.project} has runs."
        ) from error
