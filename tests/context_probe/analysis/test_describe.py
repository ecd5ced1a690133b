import json
from dataclasses import replace

import pytest

from context_probe.analysis import describe
from context_probe.analysis.frequencies import read_frequencies
from context_probe.exhibits import published
from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.files import read_published
from imsl.errors import InputError
from tests.context_probe.corpora import public_corpus, public_folder

IDIOMS = [("spill the beans", 1)] * 4 + [("full of beans", 0), ("Walks of Life", 0), ("walk", 0), ("spill it", None)]
CORPUS = Corpus(
    name="mine",
    protocol="corrected",
    source="real",
    label_names=("no", "yes"),
    splits={
        "test": tuple(
            Example(
                id=str(index),
                fields={"premise": "word " * (7 + index), "hypothesis": "other"},
                idiom=idiom,
                label=label,
            )
            for index, (idiom, label) in enumerate(IDIOMS)
        )
    },
)


@pytest.fixture
def no_magpie(monkeypatch):
    def fail(key):
        raise InputError("MAGPIE could not be downloaded.\nA remedy.")

    monkeypatch.delenv("IMSL_DATA", raising=False)
    monkeypatch.setattr("context_probe.readers.magpie.download_magpie", fail)


def test_labels_are_counted_without_magpie(no_magpie):
    facts = json.loads(json.dumps(describe(CORPUS)))
    assert facts["indicative_words"]["yes"] == [
        {"word": "spill", "probability": 1.0, "count": 4},
        {"word": "beans", "probability": 0.8, "count": 4},
    ]
    assert [counts[:2] for counts in facts["sample_length"]["counts"]] == [[0, 3], [4, 0]]
    assert [counts[:2] for counts in facts["idiom_multiplicity"]["counts"]] == [[3, 0], [0, 4]]
    assert "not downloaded for your own data" in facts["idiomaticity"]["missing"]
    public = describe(replace(CORPUS, name="fnb"))
    assert public["frequency"] == {"missing": "MAGPIE could not be downloaded."}


def test_impli_s_frequencies_are_the_paper_s_coca_counts(no_magpie):
    published = {row["idiom"]: int(row["count"]) for row in read_published("impli_coca_counts.csv")}
    found = describe(public_corpus("impli", "paper"))["frequency"]
    assert found["source"] == "COCA" and found["counts"] == published


def test_idioms_are_matched_whole_but_in_any_form(tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path))
    uses = [("spill the beans", "figurative"), ("spill the beans", "literal"), ("walk of life", "figurative")]
    lines = ["sentence\tmask\tidiom\tusage", *(f"x\t1\t{idiom}\t{usage}" for idiom, usage in uses)]
    (tmp_path / "sentences.tsv").write_text("\n".join(lines))
    (tmp_path / "coca.csv").write_text("idiom,count\nFull of beans,12\nbeans,900\n")
    facts = describe(CORPUS, magpie_path=str(tmp_path), frequency_path=str(tmp_path / "coca.csv"))
    assert facts["frequency"] == {
        "source": "coca.csv",
        "idiom_of": {"4": "Full of beans"},
        "counts": {"Full of beans": 12},
    }
    keys = ("idioms", "matched_idioms", "mean_over_idioms", "mean_over_examples")
    assert [facts["idiomaticity"][key] for key in keys] == [4, 2, 0.75, 0.6]


@pytest.mark.parametrize(
    "text",
    ['idiom,count\nat sea,"1,234"\n', "From COCA\r\n\r\nPhrase;Frequency\r\nat sea;1 234\r\nAt sea;1234,0\r\n"],
)
def test_counts_are_read_as_people_save_them(tmp_path, text):
    (tmp_path / "counts.csv").write_text(text, newline="")
    assert read_frequencies(tmp_path / "counts.csv") == {"at sea": 1234}


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("idiom,count\nat sea,1.000\n", "1.000 is not plainly a whole number"),
        ("idiom;count\nat sea;0,125\n", "0,125 is not plainly a whole number"),
        ("idiom,count\nat sea,1\nAt sea,2\n", "another count"),
        ("a,b\nat sea,1\n", "name two columns idiom and count"),
    ],
)
def test_doubtful_counts_are_refused(tmp_path, text, message):
    (tmp_path / "counts.csv").write_text(text)
    with pytest.raises(InputError, match=message):
        read_frequencies(tmp_path / "counts.csv")


def test_impli_gives_the_entailment_words_of_the_papers_table_3():
    facts = describe(public_corpus("impli", "paper"), magpie_path=str(public_folder("magpie")))
    found = [[w["word"], round(w["probability"], 2), w["count"]] for w in facts["indicative_words"]["entailment"]]
    assert sorted(found) == sorted(published.FACTS["indicative_words"]["entailment"])
