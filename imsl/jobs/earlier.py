"""Finding, in a job's output folder, a run of an earlier release that has the job's own settings.

A release may spell the same settings in another way, and so give them another id. The job then takes over the stored
config. That is how a command reuses or resumes such a run, and how a new seed joins it.
"""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from imsl.config.schema import JobConfig
from imsl.config.types import is_under
from imsl.data.runs import RECORD, flatten, read_config, read_versioned
from imsl.errors import InputError
from imsl.jobs.identity import deciding_keys, uncounted_keys
from imsl.jobs.job import CheckedJob, Job
from imsl.jobs.typed_keys import KeyUse
from imsl.models.batch import TEXT
from imsl.training.task import Task


@dataclass(frozen=True)
class StoredJob:
    """What a run folder says of its job. `record` is its run.json, which a stopped job lacks."""

    id: str
    config: JobConfig
    record: Mapping[str, Any]

    def has_data_of(self, job: CheckedJob) -> bool:
        """By its fingerprint or, for a job that was stopped before it recorded one, by its path."""
        if fingerprint := self.record.get("data", {}).get("fingerprint"):
            return fingerprint == job.facts["data"]["fingerprint"]
        return self.config.data.path == job.config.data.path

    def cuts_inputs(self, task: Task) -> bool:
        """`task` is the stored job's own."""
        if "truncated_inputs" in self.record:
            return self.record["truncated_inputs"] > 0
        return bool(task.data.encoded.tables[TEXT].truncated.any())

    def as_job(self, job: CheckedJob, task: Task) -> Job:
        """The stored job with its own seed and fold, but with the paths, devices and output of `job`."""
        mechanics = uncounted_keys(task.config, in_stored=self.config)
        changes = {key: value for key, value in flatten(job.source.config).items() if is_under(key, mechanics)}
        stored = {key: value for key, value in self.config.to_dict().items() if key != "logger"}
        return replace(job.source, config=JobConfig.of(stored).replace(changes).to_dict())


def stored_jobs(output: Path) -> Iterator[StoredJob]:
    """Those of the run folders directly in `output`. One that cannot be read is passed over."""
    for file in sorted(output.glob("[!.]*/config.yaml")):
        changed = file.parent.stat().st_mtime_ns  # each file of a run is written by a rename, which changes this
        if stored := _read(file.parent.absolute(), changed):
            yield stored


@lru_cache(maxsize=4096)
def _read(folder: Path, changed: int) -> StoredJob | None:
    try:
        config = JobConfig.of(read_config(folder))
        record = read_versioned(folder / RECORD)
    except InputError:
        return None
    return StoredJob(record.get("id") or folder.name.rpartition("-")[2], config, record)


def with_same_settings(job: CheckedJob, task: Task) -> Iterator[StoredJob]:
    """The stored jobs that an earlier release spelt in another way, whatever their seed and fold.

    Only the keys are compared here. Whether the data, the model and the code are the same shows in the id.
    """
    for stored in stored_jobs(job.output):
        has_other_length = stored.config.backbone.max_length != job.config.backbone.max_length
        is_spelt_otherwise = stored.config.is_from_first_release or (has_other_length and _has_auto_length(job))
        if is_spelt_otherwise and _has_same_settings(stored, job, task):
            yield stored


def divided_by_size(job: CheckedJob) -> list[StoredJob]:
    """The stored jobs whose splits the job should share, if it turns out to have their data.

    They were divided by size, as earlier releases divided all data. A job that divided the same data in another way
    would neither reuse them nor meet them in a table.
    """
    data = job.config.data
    if getattr(data, "division", None) != "by_lot" or "data.division" in job.source.typed:
        return []
    same_reader = (stored for stored in stored_jobs(job.output) if stored.config.data.target == data.target)
    return [stored for stored in same_reader if getattr(stored.config.data, "division", "by_size") == "by_size"]


def _has_auto_length(job: CheckedJob) -> bool:
    """Any other length then gives the same results, if no input is cut to it."""
    has_model = job.facts["execution"] is not None
    return has_model and JobConfig.of(job.source.config).backbone.max_length == "auto"


def with_seed_and_fold(stored: Job, job: CheckedJob) -> Job:
    """The job `stored`, for the seed and the fold of `job`."""
    changes: dict[str, Any] = {"seed": job.config.seed}
    if job.config.data.fold is not None:
        changes["data.fold"] = job.config.data.fold
    return replace(stored, config=JobConfig.of(stored.config).replace(changes).to_dict())


def _has_same_settings(stored: StoredJob, job: CheckedJob, task: Task) -> bool:
    use = KeyUse.of(task)
    # First, because the comparison imports the targets, and a stored config may name any code.
    if not _targets(stored.config).items() <= _targets(job.config).items():
        return False
    try:
        theirs = deciding_keys(task.config.of(stored.config))
    except InputError:
        return False
    ours = deciding_keys(task.config.of(job.config).replace(job.automatic))
    resolved = deciding_keys(task.config.of(job.config).replace(task.resolved_keys()))

    free = {"data.fold"}
    if _has_auto_length(job):
        free.add("backbone.max_length")
    if stored.config.is_from_first_release:  # which stored what its machine made of `auto`
        free |= set(job.automatic)
    for key in ours.keys() | theirs.keys():
        if key not in free and not use.reason(key) and theirs.get(key) not in (ours.get(key), resolved.get(key)):
            return False
    return True


def _targets(config: JobConfig) -> dict[str, Any]:
    keys = flatten(config.to_dict()).items()
    return {key: value for key, value in keys if key.endswith("._target_") and not key.startswith("logger.")}
