"""Adding, deleting or relabelling rows moves no other cluster between splits or folds."""

import random

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from context_probe.readers.user import read_narratives, read_pairs
from imsl.abductive.user_stories import read_stories
from imsl.readers.choices import read_choices
from imsl.readers.texts import read_texts

CLUSTERS = 90


def text(number, part, label):
    return {"text": f"Day {number}.", "text2": f"Part {part}.", "label": "ab"[label]}


def choice(number, part, label):
    return {"context": f"Day {number}.", "choices": [f"Left {part}.", f"Right {part}."], "label": "AB"[label]}


def story(number, part, label):
    return {"obs1": f"Day {number}.", "obs2": "It ended.", "hyp1": f"Up {part}.", "hyp2": "Down.", "label": "AB"[label]}


def pair(number, part, label):
    """Each cluster is an idiom, with several sentences."""
    premise = f"Day {number}. He [[took step{number}]] {part} times."
    return {"premise": premise, "hypothesis": f"He [[went]] {number} {part}.", "label": ("no", "yes")[label]}


def narrative(number, part, label):
    """All share one idiom, so each cluster is a text."""
    return {"narrative": f"Day {number}. Jo [[hit the hay]].", "continuation": f"Part {part}.", "label": label}


READERS = {
    "texts": (read_texts, text, {}),
    "texts in folds": (read_texts, text, {"folds": 3, "fold": 1}),
    "choices": (read_choices, choice, {"validation_share": 0.2}),
    "choices in folds": (read_choices, choice, {"folds": 4, "fold": 0}),
    "stories": (read_stories, story, {"validation_share": 0.2}),
    "pairs": (read_pairs, pair, {}),
    "narratives": (read_narratives, narrative, {}),
}


def homes(kind, labels, **more):
    """The splits of each cluster. `labels` has those of each cluster's rows."""
    reader, row, options = READERS[kind]
    rows = [row(number, part, label) for number, own in labels.items() for part, label in enumerate(own)]
    corpus = reader(rows, **options, **more)
    splits = getattr(corpus, "splits", None) or {"train": corpus.train, **corpus.evaluation}
    found = {}
    for name, examples in splits.items():
        for example in examples:
            first = example.texts[0]
            found.setdefault(int(first.split()[1].rstrip(".")), set()).add(name)
    return found


def made_up(chance):
    return {number: [chance.randrange(2) for _ in range(chance.randint(1, 3))] for number in range(CLUSTERS)}


@pytest.mark.parametrize("kind", READERS)
@settings(derandomize=True, max_examples=8, deadline=None)
@given(
    seed=st.integers(0, 1000),
    added=st.sets(st.integers(0, 2 * CLUSTERS), max_size=30),
    deleted=st.sets(st.integers(0, CLUSTERS - 1), max_size=10),
    relabelled=st.sets(st.integers(0, CLUSTERS - 1), max_size=30),
)
def test_an_edit_moves_no_cluster(kind, seed, added, deleted, relabelled):
    labels = made_up(random.Random(seed))
    before = homes(kind, labels, split_seed=seed)
    for number in relabelled:
        labels[number] = [1 - label for label in labels[number]]
    for number in added:
        labels.setdefault(number, []).append(1)
    for number in deleted:
        del labels[number]
    after = homes(kind, dict(reversed(labels.items())), split_seed=seed)

    assert len(set.union(*before.values())) >= 2
    assert all(len(splits) == 1 for splits in after.values())
    kept = before.keys() - deleted
    assert {number: after[number] for number in kept} == {number: before[number] for number in kept}


@pytest.mark.parametrize("kind", ["texts", "stories", "pairs"])
def test_the_held_out_share_is_near_the_one_asked_for(kind):
    labels = {number: [number % 2] for number in range(300)}
    found = [splits for seed in range(5) for splits in homes(kind, labels, test_share=0.2, split_seed=seed).values()]
    assert found.count({"test"}) / len(found) == pytest.approx(0.2, abs=0.03)


@pytest.mark.parametrize("seed", range(10))
def test_few_clusters_still_fill_every_split_and_fold(seed):
    rows = [text(number, part, part) for number in range(5) for part in range(2)]
    folds = [read_texts(rows, folds=4, fold=fold, split_seed=seed).splits for fold in range(4)]
    assert all(all(splits.values()) for splits in folds)
    assert sum(len(splits["test"]) for splits in folds) == len(rows)
    assert all(read_texts(rows, split_seed=seed).splits.values())
