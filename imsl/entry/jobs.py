"""The records that pass between the sweep and its processes."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from imsl.core.build import Config, with_value
from imsl.core.runs import read_versioned

# What `auto` chooses for these is no part of a job's identity, so that another machine can resume the job.
CHOSEN_FOR_SPEED = ("execution", "trainer.precision", "backbone.kernels")


def with_auto(config: Config, keys: Sequence[str]) -> Config:
    for key in keys:
        config = with_value(config, key, "auto")
    return config


@dataclass(frozen=True)
class Job:
    name: str  # its overrides
    config: Config

    @property
    def output(self) -> Path:
        return Path(str(self.config["output"])).expanduser()


@dataclass(frozen=True)
class CheckedJob(Job):
    """A job whose input is sound, with every `auto` in its config resolved for this machine."""

    id: str
    variant: str  # the same for jobs that differ in their seed alone
    processes: int
    facts: Mapping[str, Any] = field(default_factory=dict)  # for run.json
    places: Sequence[Mapping[str, str]] = ({},)  # the environment of each job that can run at one time
    stage: "CheckedJob | None" = None  # a job whose weights this one starts from
    kept_bytes: int = 0  # of the weights that it will leave on disk, at least
    automatic: Sequence[str] = ()  # the keys that `auto` chose for speed

    @property
    def portable_config(self) -> Config:
        return with_auto(self.config, self.automatic)

    def find_folder(self) -> Path:
        """Where this job has run before, under whatever name, or else where it will."""
        slug = re.sub(r"[^\w.]+", "-", self.name.replace(",", "_")).strip("-.")[:100]
        return next(self.output.glob(f"[!.]*-{self.id}"), self.output / f"{slug}-{self.id}")

    @property
    def is_finished(self) -> bool:
        return read_versioned(self.find_folder() / "run.json").get("status") == "finished"

    @property
    def is_due(self) -> bool:
        return self.config["rerun"] or not self.is_finished


@dataclass(frozen=True)
class Refusal:
    name: str
    reason: str
