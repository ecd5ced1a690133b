import json
import random
from dataclasses import replace

import datasets
import pytest

from imsl.abductive import art
from imsl.abductive.art import read_art
from imsl.config.schema import JobConfig
from imsl.data.files import file_digest
from imsl.data.tokens import TokenTable
from imsl.errors import InputError
from imsl.inputs.training_rows import examples_of, select_rows
from imsl.models.batch import Item
from imsl.systems.encoding.candidates import TripleEncoder
from tests import tiny
from tests.art_files import ROWS, no_second_source, write_archive, write_art
from tests.servers import closed_port, serving
from tests.systems import system_of


def config_of(seed=0, fraction=1.0):
    names = {"study": "abductive", "system": "imsl", "task": {"_target_": "unused"}}
    return JobConfig.of({**names, "data": {"_target_": "unused", "fraction": fraction}, "seed": seed})


def training(corpus, **settings):
    config = config_of(**settings)
    return examples_of(select_rows(config, corpus).drawn, config)


def test_rows_become_graded_stories_and_equal_pairs_are_counted(tmp_path):
    corpus = read_art(str(write_art(tmp_path)))
    graded = {story.id: dict(zip(story.candidates, story.grades, strict=True)) for story in training(corpus)}
    assert graded == {
        "rain": {"It rained.": 1.0, "It snowed.": 0.5, "It was dry.": 0.0},
        "cake": {"Nobody came.": 0.0, "The dog ate it.": 1.0},
    }
    selection = select_rows(config_of(), corpus)
    assert selection.counts["dropped_train_rows"] == 1
    assert "Dropped 1" in selection.notes[0]


@pytest.mark.parametrize("saved_as", ["parquet", "arrow"])
def test_the_hub_layout_gives_the_same_stories(tmp_path, saved_as):
    names = {"observation_1": "obs1", "observation_2": "obs2", "hypothesis_1": "hyp1", "hypothesis_2": "hyp2"}
    split = datasets.Dataset.from_list(
        [{new: row[old] for new, old in names.items()} | {"label": n} for row, n in ROWS]
    )
    hub = tmp_path / "hub"
    if saved_as == "arrow":
        datasets.DatasetDict(train=split, validation=split).save_to_disk(str(hub))
    else:
        for name in ("train", "validation"):
            split.to_parquet(hub / "anli" / f"{name}-00000-of-00001.parquet")
    corpus, official = read_art(str(hub)), read_art(str(write_art(tmp_path / "official")))
    assert [replace(s, id="") for s in training(corpus)] == [replace(s, id="") for s in training(official)]
    assert corpus.evaluation["dev"] == official.evaluation["dev"]
    assert list(corpus.evaluation) == ["dev"]


def test_fractions_are_whole_stories_nested_by_seed():
    corpus = read_art(source="demo")
    drawn = [{story.id for story in training(corpus, fraction=share)} for share in (0.01, 0.1, 0.5, 1)]
    assert [len(ids) for ids in drawn] == [1, 10, 50, 100]
    assert drawn[0] < drawn[1] < drawn[2] < drawn[3]
    assert set(training(corpus, fraction=0.1)) <= set(training(corpus))
    assert {story.id for story in training(corpus, seed=1, fraction=0.1)} != drawn[1]


def test_hypotheses_are_shuffled_and_a_cut_story_keeps_both_kinds(quick):
    system, generator = system_of(quick("stories.max_hypotheses=3")), random.Random(0)
    draws = [system.draw(Item(tuple(range(8)), (1.0,) + (0.0,) * 7), generator) for _ in range(60)]
    assert all(sorted(draw.targets) == [0, 0, 1] and draw.targets[draw.rows.index(0)] == 1 for draw in draws)
    assert {draw.rows.index(0) for draw in draws} == {0, 1, 2}


def test_the_sample_has_several_hypotheses_of_each_kind_and_new_dev_stories():
    corpus = read_art(source="demo")
    assert all(story.grades.count(1) >= 2 and story.grades.count(0) >= 2 for story in training(corpus))
    assert not {row.fields["obs1"] for row in corpus.train} & {row.fields["obs1"] for row in corpus.evaluation["dev"]}


@pytest.fixture(autouse=True)
def no_other_source(monkeypatch):
    no_second_source(monkeypatch)


def test_the_archive_is_downloaded_checked_and_kept(tmp_path, monkeypatch):
    archive = write_archive(tmp_path)
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("IMSL_DATA", raising=False)
    with serving(tmp_path) as address:
        monkeypatch.setattr(art, "ARCHIVE", replace(art.ARCHIVE, url=f"{address}/anli.zip"))
        with pytest.raises(InputError, match="checksum"):
            read_art()
        monkeypatch.setattr(art, "ARCHIVE", replace(art.ARCHIVE, sha256=file_digest(archive)))
        downloaded = read_art()
    assert downloaded.train == read_art().train == read_art(str(tmp_path / "files")).train


def test_a_cut_off_download_is_not_kept(tmp_path, monkeypatch):
    archive = write_archive(tmp_path)
    whole, digest = archive.read_bytes(), file_digest(archive)
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path / "cache"))
    monkeypatch.delenv("IMSL_DATA", raising=False)
    with serving(tmp_path) as address:
        monkeypatch.setattr(art, "ARCHIVE", replace(art.ARCHIVE, url=f"{address}/anli.zip", sha256=digest))
        archive.write_bytes(whole[:100])
        with pytest.raises(InputError, match="cut off"):
            read_art()
        assert not (tmp_path / "cache/corpora/art/anli.zip").exists()
        archive.write_bytes(whole)
        assert len(read_art().train) == len(ROWS)


def test_without_network_the_message_says_which_file_goes_where(tmp_path, monkeypatch):
    monkeypatch.setenv("IMSL_CACHE", str(tmp_path))
    monkeypatch.delenv("IMSL_DATA", raising=False)
    monkeypatch.setattr(art, "ARCHIVE", replace(art.ARCHIVE, url=f"http://127.0.0.1:{closed_port()}/anli.zip"))
    with pytest.raises(InputError) as error:
        read_art()
    assert art.ARCHIVE.url in str(error.value) and str(tmp_path / "corpora/art/anli.zip") in str(error.value)


def test_the_input_is_o1_h_o2_and_a_typed_separator_stays_text():
    tokenizer = tiny.tokenizer()
    (encoded,) = TripleEncoder(64, "longest", decoder=False)(tokenizer, [("One.", "A </s> B", "Two.")])
    assert tokenizer.decode(encoded.ids) == "<s>One.</s>A </s> B</s>Two.</s>"
    assert encoded.ids.count(tokenizer.sep_token_id) == 3


@pytest.mark.parametrize(
    ("truncate", "expected"),
    [("longest", "<s>111111</s>222222</s>33</s>"), ("hypothesis", "<s>11111111</s>2222</s>33</s>")],
)
def test_truncation(truncate, expected):
    (encoded,) = TripleEncoder(18, truncate, decoder=False)(tiny.tokenizer(), [("1" * 8, "2" * 9, "33")])
    assert (tiny.tokenizer().decode(encoded.ids), encoded.truncated) == (expected, True)


def test_texts_are_tokenised_once_for_each_content():
    encoder, calls = TripleEncoder(64, "longest", decoder=False), []

    def table(text):
        triples = [("Once.", text, "Twice.")]
        return TokenTable.cached(
            triples, tiny.tokenizer(), lambda: calls.append(text) or encoder(tiny.tokenizer(), triples), __file__
        )

    first, again, other = table("A"), table("A"), table("B")
    assert calls == ["A", "B"]
    assert first.ids.tolist() == again.ids.tolist() != other.ids.tolist()


def test_public_art(public_data):
    corpus = read_art(str(public_data / "art-900"))
    assert (len(corpus.train), len(training(corpus))) == (8476, 900)
    assert {name: len(rows) for name, rows in corpus.evaluation.items()} == {"dev": 1532, "test": 3059}
    first = json.loads((public_data / "art-900/dev.jsonl").read_text().splitlines()[0])
    assert corpus.evaluation["dev"][0].candidates == (first["hyp1"], first["hyp2"])
