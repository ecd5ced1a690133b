from collections import Counter

import pytest

from context_probe.readers import magpie
from imsl.conditions.condition import Condition
from tests.context_probe.corpora import (
    PROTOCOLS,
    READERS,
    all_examples,
    public_corpus,
    public_folder,
    seen_in_training,
    study_conditions,
)


def at(name, origin):
    return next(e for e in all_examples(public_corpus(name, "corrected")) if e.origin == origin)


@pytest.mark.parametrize(
    ("name", "splits", "count"),
    [
        ("impli", ("train", "validation"), 13_650),
        ("fnb", ("train", "validation"), 6_408),
        ("flute", ("train", "validation", "test"), 1_768),
    ],
)
def test_the_paper_protocol_gives_the_published_counts(name, splits, count):
    corpus = public_corpus(name, "paper")
    assert sum(corpus.counts[split] for split in splits) == count
    assert not any("differ from the published" in note for note in corpus.notes)


def test_impli_gold_and_its_faults():
    corpus = public_corpus("impli", "paper")
    subsets = Counter(example.subset for example in corpus.splits["test"])
    assert subsets == {"entailment": 528, "non_entailment": 254, "antonym": 375}
    for fault in ("459 of the 1,157", "44 silver pairs", "Gold: 2 examples have"):
        assert fault in " ".join(corpus.notes)
    kept = {example.origin for example in public_corpus("impli", "corrected").splits["test"]}
    dropped = {example.origin for example in corpus.splits["test"]} - kept
    assert dropped == {"manual_e.tsv, line 303", "manual_ne.tsv, line 168"}


@pytest.mark.parametrize("name", READERS)
def test_corrected_has_no_evaluation_sentence_in_training(name):
    corpus = public_corpus(name, "corrected")
    training = corpus.splits["train"] + corpus.splits["validation"]
    for split in corpus.evaluation.keys() - {"validation"}:
        seen = seen_in_training(corpus.splits[split], training).values()
        assert not any(sentence for sentence, _ in seen)
        assert name == "impli" or not any(idiom for _, idiom in seen)


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", READERS)
def test_evaluation_rows_have_spans_and_can_be_perturbed(name, protocol):
    corpus = public_corpus(name, protocol)
    for split in corpus.evaluation.keys() - {"validation"}:
        examples = corpus.splits[split]
        assert sum(Condition.parse("remove").apply(e, 0) is not None for e in examples) >= 0.97 * len(examples)
    for condition in study_conditions(corpus.form, protocol):
        assert all(condition.apply(e, 0).label == e.label for e in corpus.splits[corpus.headline][::10])


@pytest.mark.parametrize(
    ("origin", "idiom", "replacement"),
    [
        ("manual_ne.tsv, line 1", "weathered the storm", "calmed the storm"),
        ("manual_ne.tsv, line 6", "out of the question", "out of the blue"),
        ("manual_ne.tsv, line 173", "read between the lines", "read"),
        ("manual_ne.tsv, line 242", "gave them the slip", "gave them the pink slip"),
        ("manual_ne.tsv, line 11", "talk shop", "talk shit"),
        ("manual_ne.tsv, line 133", "marching orders", "new orders"),
        ("manual_e.tsv, line 13", "sits tight", "sits firmly"),
        ("manual_e.tsv, line 15", "rain or shine", "no matter what happens"),
    ],
)
def test_hard_gold_pairs(origin, idiom, replacement):
    example = at("impli", origin)
    assert (example.marked(0), example.marked(1)) == ((idiom,), (replacement,))


def test_a_quoted_silver_pair(tmp_path):
    # Balancing may leave the row out of the whole corpus, so it gets one of its own.
    line = (public_folder("impli") / "idioms" / "fig_context_semeval_e.tsv").read_text("utf-8").split("\n")[4]
    files = {"silver_e.tsv": line, "silver_ne.tsv": "a b\ta c", "manual_e.tsv": "d e\td f"}
    for name, text in files.items():
        (tmp_path / name).write_text(text, "utf-8")
    corpus = READERS["impli"](str(tmp_path), "corrected", validation_share=0, magpie_path=str(public_folder("magpie")))
    [example] = [example for example in corpus.splits["train"] if example.label]
    assert (example.marked(0), example.marked(1)) == (("a cut above",), ("better than",))
    assert example.texts[0].count('"') == 2


@pytest.mark.parametrize(
    ("name", "origin", "marked", "method"),
    [
        ("fnb", "train.jsonl, line 16", ("shrinking violets",), "tags_adjusted"),
        ("fnb", "train.jsonl, line 162", ("to the maximum",), "tags_adjusted"),
        ("fnb", "train.jsonl, line 1311", ("up to the hilt",), "tags"),
        ("fnb", "train.jsonl, line 240", ("go down like a lead balloon",), "exact"),
        ("fnb", "train.jsonl, line 148", ("shoot the bull", "shoot the bull"), "tags"),
        ("flute", "idiom_train.jsonl, line 117", ("bear that in mind",), "discontinuous"),
        ("flute", "idiom_train.jsonl, line 1517", ("tit for tatianna",), "approximate"),
    ],
)
def test_hard_named_idioms(name, origin, marked, method):
    example = at(name, origin)
    assert (example.marked(example.idiom_side), example.span_method) == (marked, method)


def test_no_tag_and_no_placeholder_label_is_left_in_fnb():
    corpus = public_corpus("fnb", "paper")
    assert not any(sign in text for e in all_examples(corpus) for text in e.texts for sign in "<>")
    assert {example.label for example in corpus.splits["test"]} == {None}


def test_magpie_has_the_pinned_content():
    folder = public_folder("magpie")
    sentences = magpie.read_magpie(str(folder))
    assert (len(sentences), len({sentence.idiom for sentence in sentences})) == (44_451, magpie.FILE_COUNT)
    rows = (folder / "sentences.tsv").read_text("utf-8").split("\n")[1:-1]
    assert magpie.content_digest(reversed(rows)) == magpie.CONTENT_SHA256
