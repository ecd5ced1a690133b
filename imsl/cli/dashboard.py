from pathlib import Path

from imsl.data.outputs import remember, require_replaceable
from imsl.jobs.compose import Composer
from imsl.report.dashboard import build_workspace, save_workspace, write_spec
from imsl.study import find_study
from imsl.tracking.wandb_mode import Destination, quieten, resolve_mode


def run(composer: Composer) -> None:
    config = composer.single()
    logger = config["logger"]
    online = resolve_mode(logger["mode"]) == "online"
    quieten()
    sections = {title: panels for name in config["studies"] for title, panels in find_study(name).dashboard().items()}
    destination = Destination.of(logger["entity"], str(logger["project"]))
    workspace = build_workspace(
        sections, project=str(destination.project), entity=destination.entity, name=config["name"]
    )
    output = Path(config["output"]).expanduser()
    require_replaceable([output], look_like_ours=output.is_file() and b"panelBankConfig" in output.read_bytes())
    print(f"Workspace spec: {write_spec(workspace, output)}")
    remember([output])
    print(f"Saved: {save_workspace(workspace)}" if online else "Offline, so not saved to W&B. Run `wandb login` first.")
