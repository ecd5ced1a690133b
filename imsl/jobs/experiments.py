"""A sweep file: the jobs behind one table or figure, and the exhibits to draw from them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import yaml

from imsl.config.composition import key_of
from imsl.data.files import shipped
from imsl.errors import InputError, require_choice
from imsl.jobs.compose import Composer
from imsl.jobs.job import Job
from imsl.jobs.overrides import merged

NARROWING_KEYS = ("system", "data")  # other overrides replace the sweep's own values


@dataclass(frozen=True)
class Experiment:
    name: str
    title: str
    grids: Sequence[Mapping[str, Any]]  # each has `overrides`, and may have its own `scales` and `seeds`
    seeds: Mapping[str, str]  # by scale, in Hydra's sweep syntax
    exhibits: Sequence[str] | None = None

    @classmethod
    def load(cls, name: str) -> "Experiment":
        """By the name of a shipped sweep or of one of its parts, or the path of a file like them."""
        if Path(name).suffix in {".yaml", ".yml"}:
            return cls._read(Path(name))[0]
        files = sorted(shipped("experiments").glob("*.yaml"))
        known = {experiment.name: experiment for file in files for experiment in cls._read(file)}
        require_choice("experiment", name, known)
        return known[name]

    @classmethod
    def _read(cls, path: Path) -> list["Experiment"]:
        """The whole sweep, then its `parts`. A part is named FILE-PART, and draws the exhibit of that name."""
        try:
            content = {**yaml.safe_load(path.read_text(encoding="utf-8"))}
            parts = {f"{path.stem}-{key}": part for key, part in {**content.pop("parts", {})}.items()}
            whole = cls(path.stem, **{"exhibits": list(parts) or None, **content})
            return [whole, *(replace(whole, name=name, exhibits=[name], **part) for name, part in parts.items())]
        except (OSError, TypeError, yaml.YAMLError) as error:
            raise InputError(f"experiment: {path} is not a sweep file (title, grids, seeds): {error}") from error

    def jobs(self, composer: Composer, overrides: Sequence[str]) -> list[Job]:
        scale = _scale_of(composer, overrides)
        combinations = []
        for grid in self.grids:
            by_scale = {**self.seeds, **grid.get("seeds", {})}
            seeds = [f"seed={by_scale[scale]}"] if scale in by_scale else []
            if scale in grid.get("scales", [scale]):
                for own in composer.expand(grid["overrides"], multirun=True):
                    if (theirs := _narrowed(own, overrides)) is not None:
                        combinations += composer.expand(merged(own, seeds, theirs), multirun=True)
        if not combinations:
            raise InputError(f"No job of experiment={self.name} fits {' '.join(overrides)}.")
        for narrowing in (line for line in overrides if key_of(line) in NARROWING_KEYS):
            for (line,) in composer.expand([narrowing], multirun=True):
                if not any(line in combination for combination in combinations):
                    raise InputError(f"No job of experiment={self.name} has {line}.")
        typed = set(map(key_of, overrides))  # the file's own keys need not apply to the jobs that are left
        jobs = [replace(job, typed=job.typed & typed) for job in composer.jobs_of(combinations)]
        if "checkpoint.keep" in map(key_of, overrides):
            return jobs
        # Reports need no weights, and those of 45 large runs would take 64 GB.
        return [job if job.config["seed"] == jobs[0].config["seed"] else _without_weights(job) for job in jobs]


def _scale_of(composer: Composer, overrides: Sequence[str]) -> str:
    """It follows from what is typed, from the hardware and from the recipe. Of several recipes, the first counts."""
    placing = [line for line in overrides if key_of(line) in {"scale", "trainer.accelerator"}]
    recipes = composer.expand([line for line in overrides if key_of(line) == "recipe"], multirun=True)
    return composer.single([*placing, *recipes[0]])["scale"]


def _without_weights(job: Job) -> Job:
    return replace(job, config={**job.config, "checkpoint": {**job.config["checkpoint"], "keep": False}})


def _narrowed(own: Sequence[str], overrides: Sequence[str]) -> list[str] | None:
    """The user's overrides for one of the sweep's jobs, or None if their `system=` or `data=` leaves it out."""
    values = {key_of(line): line.partition("=")[2] for line in own}
    remaining = []
    for line in overrides:
        key = key_of(line)
        if key not in NARROWING_KEYS or key not in values:
            remaining.append(line)
        elif values[key] not in line.partition("=")[2].split(","):
            return None
    return remaining
