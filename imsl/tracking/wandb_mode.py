"""Whether W&B goes online. W&B itself is asked what the user has set, and the user is never asked anything."""

import os
from dataclasses import dataclass
from typing import Any

from imsl.data.files import fingerprint
from imsl.errors import InputError, require_choice

LONGEST_NAME = 128  # of a run or a group, on the server
OFF = {"offline": "offline", "dryrun": "offline", "disabled": "disabled"}  # W&B's modes that upload nothing


@dataclass(frozen=True)
class Destination:
    """Where runs go on the W&B server. None leaves the choice to W&B."""

    entity: str | None
    project: str | None

    @classmethod
    def of(cls, entity: str | None, project: str | None) -> "Destination":
        """Reads a project that is given as `TEAM/PROJECT`, and refuses a name under which W&B would log nothing."""
        import wandb

        team, slash, name = (project or "").partition("/")
        if slash and team and name:
            if entity and entity != team:
                raise InputError(f"logger.project={project} names another team than logger.entity={entity}. Give one.")
            entity, project = team, name
        try:
            wandb.Settings(project=project)
        except wandb.Error as error:
            raise InputError(f"logger.project: {error}. Choose another name.") from error
        return cls(entity, project)


def user_settings() -> Any:
    """What `wandb login`, `wandb offline`, `wandb disabled` and the WANDB_ variables have set."""
    import wandb  # it takes seconds

    quieten()
    folder = os.environ.get("WANDB_CONFIG_DIR")
    settings = wandb.Settings(**({"settings_system": f"{folder}/settings"} if folder else {}))  # type: ignore[arg-type]
    try:
        settings.update_from_system_settings()
        settings.update_from_env_vars(dict(os.environ))
    except (ValueError, wandb.Error) as error:
        raise InputError(f"A WANDB_ variable has a value that W&B refuses: {' '.join(str(error).split())}") from error
    return settings


def resolve_mode(mode: str, is_typed: bool = True) -> str:
    """An `online` that was not typed, as in a stored config, gives way to what this user has set."""
    require_choice("logger.mode", mode, ("auto", "online", "offline", "disabled"))
    if mode in OFF:
        return mode
    settings = user_settings()
    insists = mode == "online" and is_typed
    if settings.mode in OFF and not insists:
        return OFF[settings.mode]
    if _is_logged_in(settings):
        return "online"
    if insists or os.environ.get("WANDB_MODE") == "online":
        raise InputError("logger.mode=online needs a W&B key. Run `wandb login`, or set WANDB_API_KEY.")
    return "offline"


def quieten() -> None:
    """No banners among the progress bars, and no crash reports from an offline run, unless the user set these."""
    os.environ.setdefault("WANDB_SILENT", "true")
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")


def shortened(name: str) -> str:
    """A name that the server takes, and that still differs where the long ones do."""
    return name if len(name) <= LONGEST_NAME else f"{name[: LONGEST_NAME - 9]}…{fingerprint(name)[:6]}"


def _is_logged_in(settings: Any) -> bool:
    import wandb
    from wandb.sdk.lib.wbauth import read_netrc_auth

    try:
        return bool(settings.api_key or settings.identity_token_file or read_netrc_auth(host=settings.base_url))
    except wandb.Error as error:
        raise InputError(f"W&B refuses the stored key: {error} Run `wandb login --relogin`.") from error
