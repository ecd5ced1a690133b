"""Whether W&B goes online, decided without importing it and without ever asking."""

import netrc
import os
from urllib.parse import urlparse

from imsl.errors import InputError, require_choice


def resolve_mode(mode: str) -> str:
    if mode == "auto":
        mode = os.environ.get("WANDB_MODE") or ("online" if _is_logged_in() else "offline")
    require_choice("logger.mode", mode, ("auto", "online", "offline", "disabled"))
    if mode == "online" and not _is_logged_in():
        raise InputError("logger.mode=online needs a W&B key. Run `wandb login`, or set WANDB_API_KEY.")
    return mode


def quieten() -> None:
    """No banners among the progress bars, and no crash reports from an offline run, unless the user set these."""
    os.environ.setdefault("WANDB_SILENT", "true")
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")


def _is_logged_in() -> bool:
    if os.environ.get("WANDB_API_KEY") or os.environ.get("WANDB_IDENTITY_TOKEN_FILE"):
        return True
    host = urlparse(os.environ.get("WANDB_BASE_URL", "https://api.wandb.ai")).netloc
    try:
        return host in netrc.netrc(os.environ.get("NETRC")).hosts
    except (OSError, netrc.NetrcParseError):
        return False
