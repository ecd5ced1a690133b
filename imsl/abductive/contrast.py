"""A user's contrast files, as further splits of a corpus of stories or questions."""

from collections.abc import Callable
from dataclasses import replace

from imsl.abductive.stories import OBSERVATIONS, StoryCorpus
from imsl.config.schema import DataConfig
from imsl.data.files import fingerprint
from imsl.training.contrast_files import read_contrast_files, require_same_fields

STORIES, CHOICES = "imsl.abductive.user_stories.read_stories", "imsl.abductive.choices.read_choices"


def with_contrast(corpus: StoryCorpus, data: DataConfig, read: Callable[[DataConfig], StoryCorpus]) -> StoryCorpus:
    for split, file in read_contrast_files(data, STORIES if corpus.fields == OBSERVATIONS else CHOICES, read):
        require_same_fields(split, file.fields, corpus.fields)
        (rows,) = file.evaluation.values()
        notes = (*corpus.notes, *(f"{file.label}: {note}" for note in file.notes if note not in corpus.notes))
        digest = fingerprint([corpus.fingerprint, split, file.fingerprint])
        corpus = replace(corpus, evaluation={**corpus.evaluation, split: rows}, notes=notes, digest=digest)
        if file.has_merged_copies:
            corpus = replace(corpus, has_merged_copies=True)
    return corpus
