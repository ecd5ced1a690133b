"""Splits, folds and changes to a field keep clusters apart, and do not depend on the order of the rows."""

import random
from collections import Counter
from dataclasses import replace

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imsl.conditions.fields import swapped_texts
from imsl.data.clustering import with_clusters
from imsl.data.dealers import Dealer
from imsl.data.examples import Example
from imsl.data.splitter import Splitter
from imsl.data.text_keys import text_key
from imsl.errors import InputError

seeded = settings(derandomize=True, max_examples=60, deadline=None)
RULES = st.sampled_from(["by_lot", "by_size"])


def example(id, label, cluster, text="A text."):
    return Example(id=id, fields={"text": text}, label=label, cluster=cluster)


def divided(tables, folds=None, fold=None, validation=0.0, rule="by_lot"):
    splitter = Splitter(dealer=Dealer(rule), test_share=0.2, validation_share=validation, folds=folds, fold=fold)
    return splitter.divide("mine", tables).splits


@seeded
@given(st.lists(st.integers(1, 5), min_size=8, max_size=30), st.integers(2, 4), st.randoms(), RULES)
def test_each_row_is_held_out_by_one_fold_that_never_trains_on_its_cluster(sizes, folds, chance, rule):
    rows = [example(f"{c}-{n}", (c + n) % 3, str(c)) for c, size in enumerate(sizes) for n in range(size)]
    held = Counter()
    for fold in range(folds):
        splits = divided({"all": rows}, folds, fold, validation=0.2, rule=rule)
        clusters = [{row.cluster for row in part} for part in splits.values()]
        assert all(clusters) and sum(map(len, clusters)) == len(sizes) and sum(map(len, splits.values())) == len(rows)
        again = divided({"all": chance.sample(rows, len(rows))}, folds, fold, validation=0.2, rule=rule)
        assert {name: set(part) for name, part in again.items()} == {name: set(part) for name, part in splits.items()}
        held.update(splits["test"])
    assert held == Counter(rows)


def test_by_size_a_rare_class_is_spread_over_the_folds_and_the_held_out_rows():
    rows = [example(str(n), int(n < 10), str(n)) for n in range(100)]
    parts = [divided({"all": rows}, 5, fold, rule="by_size")["test"] for fold in range(5)]
    parts.append(divided({"all": rows}, rule="by_size")["test"])
    assert [Counter(row.label for row in part) for part in parts] == [{0: 18, 1: 2}] * 6


def test_the_split_that_is_reported_never_chooses_the_checkpoint():
    train, dev, test = ([example(f"{name}{n}", n % 2, f"{name}{n}") for n in range(20)] for name in "abc")
    assert divided({"train": train, "dev": dev, "test": test}, validation=None)["validation"] == dev
    hidden = [replace(row, label=None) for row in test]
    assert set(divided({"train": train, "dev": dev, "test": hidden}, validation=None)["validation"]) < set(train)
    with pytest.raises(InputError, match="has splits already"):
        divided({"train": train, "test": test}, 2, 0)


def clusters_of(first_texts):
    rows = [Example(id=str(n), fields={"text": text, "text2": str(n)}) for n, text in enumerate(first_texts)]
    clustered, notes = with_clusters(rows, text_key)
    return [row.cluster for row in clustered], notes


def test_an_instruction_that_most_rows_share_does_not_make_them_one_cluster():
    firsts = ["Which is likelier?"] * 30 + ["A passage.", "a passage", ""]
    clusters, notes = clusters_of(firsts)
    assert len(set(clusters)) == 32 and clusters[30] == clusters[31] and "30 rows share" in notes[0]
    passages = clusters_of(["A long passage. " * 20] * 30)
    assert (len(set(passages[0])), passages[1]) == (1, [])


def test_a_share_that_divides_nothing_is_refused():
    rows = [example(str(n), n % 2, str(n)) for n in range(20)]
    for folds, tables in ((2, {"all": rows}), (None, {"train": rows, "test": rows})):
        with pytest.raises(InputError, match="test_share has no effect"):
            Splitter(dealer=Dealer(), test_share=0.5, folds=folds, fold=folds and 0).refuse_idle_keys(tables)


@seeded
@given(st.lists(st.tuples(st.sampled_from("abcdef"), st.sampled_from("wxyz")), min_size=1, max_size=20))
def test_a_swap_takes_a_text_that_the_example_s_own_cluster_lacks(rows):
    def swapped(rows):
        return dict(zip(rows, swapped_texts(*zip(*rows, strict=True), seed=0), strict=True))

    for (_, cluster), new in swapped(rows).items():
        foreign = {text for text, _ in rows} - {text for text, own in rows if own == cluster}
        assert new in foreign if foreign else new is None
    assert swapped(rows) == swapped(random.Random(0).sample(rows, len(rows)))
