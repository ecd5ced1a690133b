"""A key that was typed must reach a job. One that no job of the command reads is refused."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from imsl.config.schema import JobConfig, TrainerConfig
from imsl.config.targets import foreign_targets
from imsl.config.types import Component, Mark, Section, is_under
from imsl.data.runs import flatten
from imsl.errors import InputError

if TYPE_CHECKING:
    from imsl.training.task import Task

# These say where and how a job runs, so a command may carry them for another machine. Limits hold if nothing trains.
NEVER_REFUSED = JobConfig.marked(Mark.NO_EFFECT, Mark.MECHANICS) | {
    "trainer.devices", "trainer.num_nodes", "trainer.precision", "trainer.max_steps",
}  # fmt: skip


@dataclass(frozen=True)
class KeyUse:
    """Of one job."""

    system: str
    unused: Mapping[str, str]  # keys or sections, each with the reason
    keys: Sequence[str]  # all those of its config

    @classmethod
    def of(cls, task: "Task") -> "KeyUse":
        """A user's own task may read keys that it does not declare."""
        config, unused = task.config, task.unused_keys()
        is_ours = not foreign_targets(config.task.to_dict())
        undeclared = dict.fromkeys(_undeclared(config), "it has no such key") if is_ours else {}
        return cls(
            config.system, {"preset": "nothing looks it up", **undeclared, **unused}, [*flatten(config.to_dict())]
        )

    def reason(self, key: str) -> str | None:
        """Why the job does not read the key, or None if it does."""
        if is_under(key, NEVER_REFUSED):
            return None
        return next((reason for name, reason in self.unused.items() if is_under(key, {name})), None)

    def refusal(self, key: str) -> InputError:
        if key == "experiment":
            return InputError("experiment is no key of a job. Run a sweep with `imsl reproduce experiment=NAME`.")
        read = [name for name in self.keys if not self.reason(name) and not name.endswith("._target_")]
        section = key.partition(".")[0]
        near = [name for name in read if name.startswith(f"{section}.") and not is_under(name, NEVER_REFUSED)]
        listed = near or dict.fromkeys(name.partition(".")[0] for name in read)
        return InputError(
            f"{key} has no effect on system={self.system}: {self.reason(key)}.\n"
            f"The keys that apply{f' in {section}' if near else ''}: {', '.join(listed)}."
        )


def require_read(jobs: Sequence[tuple[Collection[str], KeyUse | None]]) -> None:
    """For each job, its typed keys and its use of keys. That is None where it is refused for another reason."""
    read = {key for typed, use in jobs for key in typed if use is None or not use.reason(key)}
    for typed, use in jobs:
        if use and (unread := set(typed) - read):
            raise use.refusal(min(unread))


def _undeclared(section: Section, prefix: str = "") -> Iterator[str]:
    """The arguments of a component, and of the Trainer, are checked against its own signature."""
    if not isinstance(section, Component | TrainerConfig):
        yield from (prefix + name for name in section.model_extra or ())
        for name, value in section:
            if isinstance(value, Section):
                yield from _undeclared(value, f"{prefix}{name}.")
