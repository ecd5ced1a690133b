"""What every corpus of pairs or narratives has in common: the paper's conditions, and the facts that a run stores."""

from collections.abc import Mapping, Sequence
from typing import Any

from imsl.conditions.condition import AROUND_PHRASE
from imsl.config.targets import deferred
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.forms import NARRATIVES, Form

TRAINING_SPLITS = ("train", "validation")
_KEPT_SHARES = tuple(f"keep_{percent}" for percent in range(10, 100, 10))


def papers_conditions(form: Form) -> tuple[str, ...]:
    """The conditions behind the tables of Cheng and Bhat (2024), besides the intact input."""
    if form is NARRATIVES:
        return *AROUND_PHRASE, "sentence", "sentence_random", *_KEPT_SHARES
    return AROUND_PHRASE


def idiom_corpus(splits: Mapping[str, Sequence[Example]], **about: Any) -> Corpus:
    """A corpus of pairs or narratives. `about` are the other arguments of `Corpus`."""
    form = next(examples[0].form for examples in splits.values() if examples)
    # Imported only when it is called, since the analysis itself reads corpora.
    describe = deferred("context_probe.analysis.facts_for_run")
    return Corpus(splits=splits, conditions=papers_conditions(form), describe=describe, **about)
