"""A key that was typed must reach a job. One that no job of the command reads is refused."""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets
from imsl.config.types import Mark, is_under
from imsl.data.runs import flatten
from imsl.errors import InputError

if TYPE_CHECKING:
    from imsl.systems.base import System

# These say where and how a job runs, so a command may carry them for another machine. A limit holds if nothing trains.
_ABOUT_THE_MACHINE = {"trainer.devices", "trainer.num_nodes", "trainer.precision", "trainer.max_steps"}
NEVER_REFUSED = JobConfig.marked(Mark.NO_EFFECT, Mark.MECHANICS) | _ABOUT_THE_MACHINE


@dataclass(frozen=True)
class KeyUse:
    """Which keys of its config one job reads, as its system's schema says."""

    system: str
    unread: Mapping[str, str]  # keys or sections, each with the reason
    keys: Sequence[str]  # all those of its config

    @classmethod
    def of(cls, system: "System") -> "KeyUse":
        config = system.config
        # A user's own system may read keys that it does not declare, unless it has a schema of its own.
        is_ours = not foreign_targets(config.task.to_dict())
        has_own_schema = "config" in vars(type(system)).get("__annotations__", {})
        unread = config.unread_keys(system, refuses_others=is_ours or has_own_schema)
        return cls(config.system, unread, list(flatten(config.to_dict())))

    def reason(self, key: str) -> str | None:
        """Why the job does not read the key, or None if it does."""
        if is_under(key, NEVER_REFUSED):
            return None
        for name, reason in self.unread.items():
            if is_under(key, {name}):
                return reason
        return None

    def refusal(self, key: str) -> InputError:
        """The error for a typed key that the job does not read. It lists the keys that the user may have meant."""
        if key == "experiment":
            return InputError("experiment is no key of a job. Run a sweep with `imsl reproduce experiment=NAME`.")
        read = [name for name in self.keys if not self.reason(name) and not name.endswith("._target_")]
        section = key.partition(".")[0]
        in_section = [name for name in read if name.startswith(f"{section}.") and not is_under(name, NEVER_REFUSED)]
        if in_section:
            others = f"The keys that apply in {section}: {', '.join(in_section)}."
        else:
            sections = dict.fromkeys(name.partition(".")[0] for name in read)
            others = f"The keys that apply: {', '.join(sections)}."
        return InputError(f"{key} has no effect on system={self.system}: {self.reason(key)}.\n{others}")


def require_read(jobs: Sequence[tuple[Collection[str], KeyUse | None]]) -> None:
    """Refuses a typed key that none of a command's jobs reads.

    Each job is given as its typed keys and its use of keys, which is None if the job is refused for another reason.
    """
    read = set()
    for typed, use in jobs:
        read |= {key for key in typed if use is None or not use.reason(key)}
    for typed, use in jobs:
        unread = set(typed) - read
        if use and unread:
            raise use.refusal(min(unread))
