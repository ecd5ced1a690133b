import os
from pathlib import Path

from imsl.core.wandb_mode import quiet_environment, resolve_mode
from imsl.entry.compose import Composer
from imsl.entry.studies import dashboard_sections

CONFIG = "dashboard"


def run(composer: Composer) -> int:
    config = composer.single()
    logger = config["logger"]
    online = resolve_mode(logger["mode"]) == "online"
    os.environ.update(quiet_environment())

    from imsl.report.dashboard import build_workspace, save_workspace, write_spec

    workspace = build_workspace(
        dashboard_sections(), project=logger["project"], entity=logger["entity"], name=config["name"]
    )
    print(f"Workspace spec: {write_spec(workspace, Path(str(config['output'])).expanduser())}")
    print(f"Saved: {save_workspace(workspace)}" if online else "Offline, so not saved to W&B. Run `wandb login` first.")
    return 0
