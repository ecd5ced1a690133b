"""Joining a job to the runs that earlier releases stored in its output folder.

A command must reuse or resume such a run, and a new seed must join it, although today's defaults give it another id.
That happens in three ways: the data was divided by size, the length was a number that cut nothing, or release 0.1.0
computed the id.
"""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple

from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets
from imsl.data.runs import RECORD, flatten, read_config, read_versioned
from imsl.errors import InputError
from imsl.jobs.identity import deciding_keys, id_within
from imsl.jobs.job import CheckedJob, Job
from imsl.jobs.key_use import KeyUse
from imsl.models.batch import TEXT
from imsl.systems.base import System
from imsl.systems.model import ModelSystem


class Identified(NamedTuple):
    job: CheckedJob
    system: System


Identify = Callable[[Job], Identified]


@dataclass(frozen=True)
class StoredJob:
    """What a run folder says of its job. `record` is its run.json, which a stopped job lacks."""

    id: str
    config: JobConfig
    record: Mapping[str, Any]

    def has_data_of(self, job: CheckedJob) -> bool:
        """By its fingerprint or, for a job that was stopped before it recorded one, by its path."""
        fingerprint = self.record.get("data", {}).get("fingerprint")
        if fingerprint:
            return fingerprint == job.facts["data"]["fingerprint"]
        return self.config.data.path == job.config.data.path


def as_stored(own: Identified, identify: Identify) -> Identified:
    """The job as its output folder knows it, for any seed. If no run there has its settings, the job as it is."""
    if own.job.find_folder().exists():
        return own
    own = with_stored_division(own, identify)
    stored = list(stored_jobs(own.job.output))

    for candidate in _with_each_length(own, stored, identify):
        job = candidate.job
        if any(other.id == id_within(job.variant, other.config) for other in stored):
            return candidate
        twins = [other for other in stored if _is_same_job_by_another_rule(other, candidate)]
        if twins:
            return Identified(_with_id_of(twins, job), candidate.system)
    return own


def with_stored_division(own: Identified, identify: Identify) -> Identified:
    """The job under `data.division=by_size`, if its folder holds runs that divided its very data in that way.

    A job that divided the data by lot would neither reuse those runs nor meet them in a table.
    """
    data = own.job.config.data
    if getattr(data, "division", None) != "by_lot" or "data.division" in own.job.source.typed:
        return own
    divided_by_size = []
    for other in stored_jobs(own.job.output):
        if other.config.data.target == data.target and getattr(other.config.data, "division", "by_size") == "by_size":
            divided_by_size.append(other)

    if divided_by_size:
        with suppress(InputError):
            by_size = identify(_changed(own.job.source, {"data.division": "by_size"}))
            if any(other.has_data_of(by_size.job) for other in divided_by_size):
                return by_size
    return own


def stored_jobs(output: Path) -> Iterator[StoredJob]:
    """Those of the run folders directly in `output`. One that cannot be read is passed over."""
    for file in sorted(output.glob("[!.]*/config.yaml")):
        changed = file.parent.stat().st_mtime_ns  # each file of a run is written by a rename, which changes this
        stored = _read(file.parent.absolute(), changed)
        if stored:
            yield stored


@lru_cache(maxsize=4096)
def _read(folder: Path, changed: int) -> StoredJob | None:
    try:
        config = JobConfig.of(read_config(folder))
        record = read_versioned(folder / RECORD)
    except InputError:
        return None
    return StoredJob(record.get("id") or folder.name.rpartition("-")[2], config, record)


def _changed(job: Job, changes: Mapping[str, Any]) -> Job:
    return replace(job, config=JobConfig.of(job.config).replace(changes).to_dict())


def _with_each_length(own: Identified, stored: Sequence[StoredJob], identify: Identify) -> Iterator[Identified]:
    """The job, and then the job under each stored `backbone.max_length` that gives the same results as its `auto`."""
    yield own
    if not own.system.has_model or JobConfig.of(own.job.source.config).backbone.max_length != "auto":
        return

    alike = [other for other in stored if other.config.backbone.name == own.job.config.backbone.name]
    lengths = {other.config.backbone.max_length for other in alike} - {own.job.config.backbone.max_length, "auto"}
    for length in sorted(lengths):
        with suppress(InputError):  # the data does not fit into that length
            candidate = identify(_changed(own.job.source, {"backbone.max_length": length}))
            system = candidate.system
            if isinstance(system, ModelSystem) and not system.datamodule.encoded.tables[TEXT].truncated.any():
                yield candidate


def _is_same_job_by_another_rule(stored: StoredJob, own: Identified) -> bool:
    """Whether the stored job has an id of release 0.1.0, and is the job `own` but for its seed.

    Such an id cannot be computed again. So the settings, the data and the model are compared, and the id is trusted.
    """
    job, system = own
    if not stored.config.keeps_stored_id:
        return False
    # Nothing shows whether a user's own code is still the same. And results that these have changed must be made anew.
    if foreign_targets(job.config.to_dict(), skip=("logger",)) or system.data.left_out:
        return False
    if "copies" in system.data.other_inputs:
        return False

    revision = job.facts["model"]["revision"]
    has_same_model = stored.record.get("model", {}).get("revision", revision) == revision
    has_same_devices = stored.config.trainer.devices in ("auto", job.config.trainer.devices)
    return has_same_model and has_same_devices and stored.has_data_of(job) and _has_same_settings(stored, job, system)


def _has_same_settings(stored: StoredJob, job: CheckedJob, system: System) -> bool:
    # First, because comparing the keys imports the targets, and a stored config may name any code.
    if not _targets(stored.config).items() <= _targets(job.config).items():
        return False
    schema = type(system.config)
    try:
        theirs = deciding_keys(schema.of(stored.config))
    except InputError:
        return False

    # That release stored what `auto` came to, where today's config may have either.
    as_typed = deciding_keys(schema.of(job.config).replace(job.automatic))
    resolved_keys = system.resolved_keys() if isinstance(system, ModelSystem) else {}
    as_resolved = deciding_keys(schema.of(job.config).replace(resolved_keys))

    use = KeyUse.of(system)
    for key in as_typed.keys() | theirs.keys():
        if key in job.automatic or use.reason(key):
            continue
        if theirs.get(key) not in (as_typed.get(key), as_resolved.get(key)):
            return False
    return True


def _targets(config: JobConfig) -> dict[str, Any]:
    keys = flatten(config.to_dict())
    return {key: value for key, value in keys.items() if key.endswith("._target_") and not key.startswith("logger.")}


def _with_id_of(twins: Sequence[StoredJob], job: CheckedJob) -> CheckedJob:
    """The job with the variant of those stored jobs, and with the id of the one that has its seed, if any has."""
    # A stopped job has not recorded its variant.
    variant = next((twin.record["variant"] for twin in twins if "variant" in twin.record), job.variant)
    id = next((twin.id for twin in twins if twin.config.seed == job.config.seed), id_within(variant, job.config))
    return replace(job, id=id, variant=variant, config=job.config.replace({"keeps_stored_id": True}))
