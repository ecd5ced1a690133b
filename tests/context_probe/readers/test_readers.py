import json
import random
import shutil
import zipfile
from dataclasses import replace

import pytest

from context_probe.readers import flute, magpie
from context_probe.readers.copies import SAMPLE
from context_probe.readers.definitions import idiom_definitions
from context_probe.readers.fnb import read_fnb
from context_probe.readers.impli import read_impli
from imsl.data.files import file_digest
from imsl.errors import InputError
from tests.context_probe.corpora import PROTOCOLS, READERS, all_examples, seen_in_training
from tests.servers import serving


@pytest.fixture(autouse=True)
def isolated(tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("IMSL_DATA", raising=False)


@pytest.fixture
def data(tmp_path):
    return shutil.copytree(SAMPLE, tmp_path / "corpora" / "data")


@pytest.fixture
def served(tmp_path, monkeypatch):
    """A folder that a loopback server offers in place of MAGPIE's source, and its address."""
    (folder := tmp_path / "served").mkdir()
    with serving(folder) as address:
        monkeypatch.setattr(magpie, "ADDRESS", f"{address}/magpie.zip")
        yield folder, address


def append(file, *lines):
    file.write_text(file.read_text() + "".join(f"{line}\n" for line in lines))


@pytest.mark.parametrize("protocol", PROTOCOLS)
@pytest.mark.parametrize("name", READERS)
def test_the_sample_is_split_by_idiom_and_has_every_span(name, protocol):
    corpus = READERS[name](source="demo", protocol=protocol)
    examples = all_examples(corpus)
    assert (corpus.source, corpus.protocol) == ("demo", protocol)
    assert all(example.has_span and example.idiom for example in examples)
    assert len({example.id for example in examples}) == len(examples)
    assert {example.label for example in corpus.splits[corpus.headline]} == {0, 1}
    assert set(seen_in_training(corpus.splits["validation"], corpus.splits["train"]).values()) == {(False, False)}


def test_only_corrected_takes_seen_sentences_out_of_training():
    def seen(protocol):
        corpus = read_impli(source="demo", protocol=protocol, validation_share=0)
        return set(seen_in_training(corpus.splits["test"], corpus.splits["train"]).values())

    assert seen("paper") == {(True, True), (False, True), (False, False)}
    assert seen("corrected") == {(False, True), (False, False)}


@pytest.mark.parametrize("name", READERS)
def test_row_order_and_line_ends_do_not_matter(name, data):
    before = READERS[name](str(data / name), "corrected", source="demo")
    for file in (data / name).iterdir():
        lines = file.read_text().splitlines()
        file.write_bytes(("\ufeff" + "\r\n\r\n".join(random.Random(0).sample(lines, len(lines)))).encode())
    after = READERS[name](str(data / name), "corrected")
    assert before.source == "real"
    assert after.fingerprint == before.fingerprint
    assert after.splits["train"] == before.splits["train"]
    assert set(after.splits[after.headline]) == set(before.splits[before.headline])
    assert READERS[name](str(data / name), "corrected", split_seed=1).fingerprint != before.fingerprint


def test_cached_spans_equal_fresh_ones_and_follow_the_idiom_list(data):
    fresh = read_impli(str(data / "impli"), "corrected")
    assert read_impli(str(data / "impli"), "corrected") == fresh
    (data / "magpie" / "sentences.tsv").write_text("sentence\tmask\tidiom\tusage\n")
    assert {example.idiom for example in all_examples(read_impli(str(data / "impli"), "corrected"))} == {None}


def test_corrected_drops_duplicates_conflicts_and_quoted_gold_sentences(data):
    gold = (data / "impli" / "manual_e.tsv").read_text().splitlines()[-1].split("\t")
    append(data / "impli" / "fig_context_e.tsv", "Odd one\tEven one", f"Oh. {gold[0]}\tOh. {gold[1]}")
    append(data / "impli" / "adversarial_definition_ne.tsv", "odd one .\teven one", "a b\ta c", "A b\ta c")
    corpus = read_impli(str(data / "impli"), "corrected", validation_share=0)
    assert "Silver: 1 examples are duplicates. They are dropped." in corpus.notes
    assert "Silver: 2 examples have texts that occur with both labels. They are dropped." in corpus.notes
    assert not any(example.texts[0].lower().startswith(("odd", "oh.")) for example in corpus.splits["train"])


def test_the_inner_folder_and_imsl_data_are_found(data, monkeypatch):
    expected = read_fnb(str(data / "fnb"))
    (data / "fnb").rename(data / "idiom")
    (data / "fnb").mkdir()
    (data / "idiom").rename(data / "fnb" / "idiom")
    monkeypatch.setenv("IMSL_DATA", str(data))
    assert read_fnb() == read_fnb(str(data / "fnb" / "idiom")) == expected


@pytest.mark.parametrize(
    ("name", "file", "line", "message"),
    [
        ("impli", "manual_e.tsv", "one,two", "line 13: expected a premise and a hypothesis"),
        ("fnb", "dev.jsonl", '{"correctanswer": "0"}', "line 15: '0' is not an answer"),
        ("flute", "idiom_train.jsonl", '{"premise": "a", "hypothesis": "b", "label": "x"}', "line 97: the label"),
    ],
)
def test_a_bad_row_is_named(data, name, file, line, message):
    append(data / name / file, line)
    with pytest.raises(InputError, match=message):
        READERS[name](str(data / name))


@pytest.mark.parametrize("name", READERS)
@pytest.mark.parametrize("option", [{"protocol": "best"}, {"source": "toy"}, {"validation_share": 2}])
def test_a_bad_option_is_named(name, option):
    with pytest.raises(InputError, match=f"data.{next(iter(option))}="):
        READERS[name](**{"source": "demo", **option})


def test_an_empty_impli_file_is_refused(data):
    (data / "impli" / "manual_ne.tsv").write_text("")
    with pytest.raises(InputError, match=r"manual_ne\.tsv has no pairs"):
        read_impli(str(data / "impli"))


def test_a_flute_test_row_without_a_label_has_no_class(tmp_path):
    row = {"premise": "They were glad.", "hypothesis": "They were over the moon."}
    (file := tmp_path / "test.jsonl").write_text(json.dumps(row) + "\n")
    assert flute.read_flute(source="demo", test_path=str(file)).splits["test"][0].label is None
    for label in ("Entailment", "-"):
        append(file, json.dumps({**row, "label": label}) + "\n")
    assert [e.label for e in flute.read_flute(source="demo", test_path=str(file)).splits["test"]] == [None, 1, None]


def test_fnb_test_is_scored_only_with_real_labels(tmp_path):
    withheld = read_fnb(source="demo")
    assert (withheld.headline, {example.label for example in withheld.splits["test"]}) == ("dev", {None})
    (labels := tmp_path / "labels.lst").write_text("Option 2\n1\n")
    corpus = read_fnb(source="demo", test_labels=str(labels))
    assert (corpus.headline, [example.label for example in corpus.splits["test"]]) == ("test", [0, 1, 1, 0])
    assert [e.id for e in corpus.splits["test"]] == [e.id for e in withheld.splits["test"]]
    for text, message in (("1\n1\n", "placeholders"), ("1\n", "1 answers for 2"), ("-1\n2\n", "not an answer")):
        labels.write_text(text)
        with pytest.raises(InputError, match=message):
            read_fnb(source="demo", test_labels=str(labels))


def test_flute_takes_a_test_file(tmp_path):
    row = {"premise": "They were glad.", "hypothesis": "They were over the moon.", "label": "Entailment"}
    rows = [row, {**row, "premise": "They were sad.", "label": "contradiction"}, {**row, "type": "Simile"}]
    (file := tmp_path / "test.jsonl").write_text("\n".join(map(json.dumps, rows)))
    corpus = flute.read_flute(source="demo", test_path=str(file), validation_share=0)
    assert corpus.counts == {"train": 96, "validation": 0, "test": 2}
    assert [(e.marked(0), e.idiom, e.label) for e in corpus.splits["test"]] == [
        (("glad",), "over the moon", 1),
        (("sad",), "over the moon", 0),
    ]
    file.write_text("\n".join(map(json.dumps, [row, {**row, "premise": "They were sad."}])))
    with pytest.raises(InputError, match="Placeholders"):
        flute.read_flute(source="demo", test_path=str(file))


@pytest.mark.parametrize("name", READERS)
def test_every_reader_applies_overrides(name, tmp_path):
    before = READERS[name](source="demo")
    target = before.splits[before.headline][0]
    (file := tmp_path / "spans.jsonl").write_text(json.dumps({"id": target.id, "span": [[0, 2]]}))
    after = READERS[name](source="demo", span_overrides=str(file)).splits[before.headline][0]
    assert (after.id, after.spans[after.idiom_side], after.span_method) == (target.id, ((0, 2),), "override")


def test_definitions_come_from_training_splits_alone():
    definitions = idiom_definitions(source="demo")
    assert definitions["spill the beans"] == "To reveal a secret."
    assert definitions["rock the boat"] in ("cause trouble", "upset people")
    assert "over the moon" not in definitions


def test_magpie_spans_run_from_the_first_marked_word_to_the_last():
    sentences = magpie.read_magpie(source="demo")
    marked = {(s.sentence[slice(*s.spans[0])], s.idiom, s.usage) for s in sentences}
    assert ("threw in the towel", "throw in the towel", "literal") in marked
    assert all(words[-1].isalpha() for words, _, _ in marked)


def test_magpie_is_joined_from_its_parts_and_checked(served, monkeypatch):
    folder, _ = served
    rows = [f"{line}\tidentical" for line in (SAMPLE / "magpie" / "sentences.tsv").read_text().splitlines()[1:]]
    with zipfile.ZipFile(folder / "magpie.zip", "w") as archive:
        archive.writestr("mt_idioms-b7fb/data/magpie/prds/0.tsv", rows[0])
        for number in range(4):
            lines = "".join(f"{row}\tNOUN VERB\n" for row in rows[number::4])
            archive.writestr(f"mt_idioms-b7fb/data/magpie/inputs/{number}.tsv", lines)
    with pytest.raises(InputError, match="checksum is wrong"):
        magpie.read_magpie()
    monkeypatch.setattr(magpie, "CONTENT_SHA256", magpie.content_digest(rows))
    assert set(magpie.read_magpie()) == set(magpie.read_magpie(source="demo"))
    shutil.rmtree(folder)
    assert len(magpie.read_magpie()) == len(rows)


def test_a_failed_download_of_magpie_changes_no_split(served, data, imsl, capsys):
    shutil.rmtree(data / "magpie")
    for protocol in ("paper", "corrected"):
        with pytest.raises(InputError, match=r"MAGPIE is missing, and could not be downloaded \(HTTP 404\)"):
            read_impli(str(data / "impli"), protocol)
    assert imsl("download", "data=impli", f"data.path={data / 'impli'}") == 2
    assert "Ready" not in capsys.readouterr().out
    # Those who ask for it, and those who only evaluate, do without.
    assert "Idioms have no names" in " ".join(read_impli(str(data / "impli"), "paper", magpie_path="none").notes)
    assert imsl("preview", "data=impli", f"data.path={data / 'impli'}", "data.protocol=paper") == 0


def test_a_download_is_held_to_the_published_count(served, monkeypatch):
    folder, address = served
    file = shutil.copy(SAMPLE / "flute" / "idiom_train.jsonl", folder / "idiom_train.jsonl")
    remote = replace(flute.CORPUS.files[0], url=f"{address}/{file.name}", sha256=file_digest(file))
    monkeypatch.setattr(flute, "CORPUS", replace(flute.CORPUS, files=(remote,)))
    with pytest.raises(AssertionError, match="gave 96, but the paper has 1768"):
        flute.read_flute()
