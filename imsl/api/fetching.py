"""Filling the caches with what jobs will need, for machines without network."""

from collections.abc import Sequence
from pathlib import Path

from imsl.config.schema import JobConfig
from imsl.inputs.loading import call_reader
from imsl.jobs.job import CheckedJob, Job


def fetch_all(jobs: Sequence[Job], with_models: bool) -> list[str]:
    """Returns the names of the corpora and models."""
    names: dict[str, None] = {}
    for job in jobs:
        data = JobConfig.of(job.config).data
        call_reader(data)
        names[str(data.name)] = None
        if with_models:
            _fetch_models(job, names)
    return list(names)


def _fetch_models(job: Job, names: dict[str, None]) -> None:
    from transformers import AutoModel

    from imsl.jobs.checks import check
    from imsl.models import pretrained
    from imsl.systems.base import build_system
    from imsl.systems.model import ModelSystem

    checked: CheckedJob | None = check(job)
    while checked:
        system = build_system(checked.config)
        system.extra_files()  # may need a corpus of its own
        for model in system.models() if isinstance(system, ModelSystem) else ():
            if model not in names and not Path(model).is_dir():
                pretrained.load_tokenizer(model)
                with pretrained.loading(model) as options:
                    AutoModel.from_pretrained(**options)  # so exactly the files that a job reads are fetched
            names[model] = None
        checked = checked.stage
