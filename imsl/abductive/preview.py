"""Showing questions or stories before and after a condition, with no model."""

from collections.abc import Mapping
from typing import Any

from imsl.abductive.perturbations import chosen_conditions, perturbed
from imsl.abductive.stories import Story, StoryCorpus
from imsl.config.schema import JobConfig
from imsl.data.division import headline_of
from imsl.errors import InputError
from imsl.report.preview import PreviewConfig, Shown, show


def preview(keys: Mapping[str, Any]) -> None:
    config = PreviewConfig.of(keys)
    corpus: StoryCorpus = config.data.create()
    job = JobConfig.of({**keys, "limit": None, "system": "preview", "task": {"_target_": ""}})
    if config.idiom != "kept":
        raise InputError("idiom has no effect: these examples have no phrase to replace.")
    condition = next(iter(chosen_conditions(job, corpus.fields)), None)

    def shown(before: Story, after: Story) -> Shown:
        names = [*corpus.fields, *(f"candidate {n}" for n in range(1, len(before.hypotheses) + 1))]
        old, new = (dict(zip(names, corpus.texts_of(row), strict=True)) for row in (before, after))
        return Shown(before.id, old, new, {"label": before.label})

    splits = {
        name: list(map(shown, rows, perturbed(condition, rows, corpus.fields, config.seed) if condition else rows))
        for name, rows in corpus.evaluation.items()
    }
    name = condition.name if condition else "none"
    show(config, f"{corpus.label} ({corpus.source} data)", name, splits, headline_of(corpus.evaluation), corpus.notes)
