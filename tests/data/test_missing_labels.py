"""A missing label is counted and predicted, and neither scored nor trained on."""

import pytest

from context_probe.readers.user import examples_from, read_pairs
from imsl.abductive.user_stories import read_stories
from imsl.errors import InputError


def pairs(*labels):
    return [
        {"premise": f"Goat {n} is up.", "hypothesis": f"Goat {n} is {n}.", "label": x} for n, x in enumerate(labels)
    ]


@pytest.mark.parametrize("missing", ["-", "-1", -1, -1.0, "", None, "–", "NA"])
@pytest.mark.parametrize(("yes", "no", "positive"), [("entailment", "contradiction", None), (0, 2, 0)])
def test_a_missing_label_is_no_class(missing, yes, no, positive):
    assert [e.label for e in examples_from(pairs(yes, no, missing), positive_label=positive)] == [1, 0, None]


@pytest.mark.parametrize(("no", "missing"), [(-1, ""), (-1, "NA"), ("-1", "-"), ("−1", "—")])
def test_labels_of_one_and_minus_one_are_two_classes_once_the_user_has_said_so(no, missing):
    assert [e.label for e in examples_from(pairs(1, no, missing), positive_label=1)] == [1, 0, None]
    with pytest.raises(InputError, match="only 1 and -1"):
        examples_from(pairs(1, no, missing))


def test_unlabelled_training_rows_get_a_split_of_their_own():
    corpus = read_pairs(pairs(*["entailment", "contradiction", "-"] * 20))
    assert {name: {e.label for e in rows} for name, rows in corpus.splits.items()}["train"] == {0, 1}
    assert corpus.counts["unlabelled"] == 20 and sum(corpus.counts.values()) == 60
    rows = [
        {"obs1": f"A {n}", "obs2": "B", "hyp1": "C", "hyp2": "D", "label": x} for n, x in enumerate([1, 2, -1] * 20)
    ]
    stories = read_stories(rows)
    assert len(stories.evaluation["unlabelled"]) == 20 and all(story.answers for story in stories.train)
    assert all(any("20 rows to train on have no label" in note for note in c.notes) for c in (corpus, stories))
    with pytest.raises(InputError, match="no label, here or in the other rows"):
        read_pairs(pairs("-", ""))


def test_they_are_predicted_and_not_scored(train, tmp_path):
    lines = [f"Goat {n} is up.,Goat {n} is {n}.,{label}" for n, label in enumerate([0, 2, -1] * 20)]
    (tmp_path / "pairs.csv").write_text("\n".join(["premise,hypothesis,label", *lines]))
    run = train(
        "system=bart", "data=pairs", f"data.path={tmp_path / 'pairs.csv'}", "data.positive_label=0", "conditions=[]"
    )
    assert [p.label for p in run.predictions("unlabelled")] == [None] * 20
    assert not any("unlabelled" in key for key in run.metrics)


def test_the_audit_says_what_it_is_doing_and_what_it_merged(imsl, tmp_path, capsys):
    lines = [
        f"Goat {n} is up.,Goat {n} is {n}.,{x}" for n, x in enumerate(["entailment", "neutral", "contradiction"] * 99)
    ]
    (tmp_path / "snli.csv").write_text("\n".join(["premise,hypothesis,label", *lines]))
    assert imsl("audit", "data=pairs", f"data.path={tmp_path / 'snli.csv'}", f"output={tmp_path / 'audit'}") == 0
    assert capsys.readouterr().out.startswith("Reading the data.\nChecking 297 rows")
    audit = (tmp_path / "audit/audit.json").read_text()
    assert "merged, and read as not entailment: neutral and contradiction" in audit and "unbalanced_labels" not in audit
