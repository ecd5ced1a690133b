"""Filling the caches with what jobs will need, for machines without network."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from transformers import AutoModel

from imsl.core import pretrained
from imsl.core.build import build
from imsl.core.weights import open_task
from imsl.entry.checks import check
from imsl.entry.jobs import CheckedJob, Job


def fetch_all(jobs: Sequence[Job], with_models: bool) -> list[str]:
    names: dict[str, None] = {}
    for job in jobs:
        build(job.config["data"], skip=["fraction"])
        names[job.config["data"]["name"]] = None
        for model in _models(check(job)) if with_models else ():
            if model not in names and not Path(model).is_dir():
                pretrained.load_tokenizer(model)
                with pretrained.loading(model) as options:
                    AutoModel.from_pretrained(model, **options)  # so exactly the files that a job reads are fetched
            names[model] = None
    return list(names)


def _models(job: CheckedJob) -> Iterator[str]:
    task = open_task(job.config)
    task.extra_files()  # may need a corpus of its own
    yield from task.models()
    if job.stage:
        yield from _models(job.stage)
