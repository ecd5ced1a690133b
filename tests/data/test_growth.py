"""Work grows no faster than the input. It is counted here, and `make benchmark` times it."""

import sys
import zipfile

import openpyxl
import pysbd
import pytest
from openpyxl.worksheet._reader import WorkSheetParser

from context_probe.readers.user import examples_from
from imsl.abductive.user_stories import read_stories
from imsl.conditions.condition import Condition
from imsl.data import tokens
from imsl.data.tables import reader
from imsl.errors import InputError
from tests.systems import system_of


def narrative(unit, count):
    text = "".join(unit.format(number) for number in range(1, count)) + "He kicked the bucket."
    return examples_from([{"narrative": text, "continuation": "Ok.", "idiom": "kicked the bucket"}])[0]


def test_a_long_text_is_split_into_sentences_a_window_at_a_time(monkeypatch):
    lengths, segment = [], pysbd.Segmenter.segment
    monkeypatch.setattr(pysbd.Segmenter, "segment", lambda self, text: lengths.append(len(text)) or segment(self, text))
    example = narrative("He kicked the bucket. It was day {} then. ", 1000)
    assert Condition.parse("sentence").apply(example, 0).texts[0] == " ".join(["He kicked the bucket."] * 1000)
    assert max(lengths) <= 2000 and sum(lengths) < 1.1 * len(example.texts[0])


@pytest.mark.parametrize("condition", ["sentence", "shuffle", "remove_random"])
def test_an_idiom_in_every_sentence_costs_linear_work(condition):
    def calls(count):
        example, made = narrative(f"He kicked the bucket for {condition} at {{}}. And so on. ", count), []
        sys.setprofile(lambda *_: made.append(None))
        try:
            Condition.parse(condition).apply(example, 0)
        finally:
            sys.setprofile(None)
        return len(made)

    assert calls(800) < 4.5 * calls(200)


def test_the_empty_rows_of_a_formatted_workbook_are_not_parsed(tmp_path, monkeypatch):
    book = openpyxl.Workbook()
    for row in (["obs1", "obs2", "hyp1", "hyp2", "label"], ["A", "B", "C", "D", 2], [], ["E", "F", "G", "H", 2]):
        book.active.append(row)
    book.save(tmp_path / "plain.xlsx")
    formatted = "".join(f'<row r="{n}"><c r="A{n}" s="0"/></row>' for n in range(5, 200_000)).encode()
    with zipfile.ZipFile(tmp_path / "plain.xlsx") as plain, zipfile.ZipFile(tmp_path / "long.xlsx", "w") as long:
        for name in plain.namelist():
            long.writestr(name, plain.read(name).replace(b"</sheetData>", formatted + b"</sheetData>"))
    parsed, parse = [], WorkSheetParser.parse_row
    monkeypatch.setattr(WorkSheetParser, "parse_row", lambda self, row: parsed.append(row) or parse(self, row))
    assert [story.texts[0] for story in read_stories(tmp_path / "long.xlsx", split=False).evaluation["dev"]] == [
        "A",
        "E",
    ]
    assert len(parsed) < 100


def test_a_file_past_the_limit_is_refused_before_its_rows_are_built(tmp_path, monkeypatch):
    monkeypatch.setattr(reader, "MOST_ROWS", 100)
    header, row = "obs1,obs2,hyp1,hyp2,label\n", '"A\nB\nC",B,C,D,2\n\n'
    (tmp_path / "fits.csv").write_text(header + row * 100)
    assert len(read_stories(tmp_path / "fits.csv", split=False).evaluation["dev"]) == 100
    (tmp_path / "past.csv").write_text(header + row * 200)
    monkeypatch.delattr(reader.Reader, "records")
    with pytest.raises(InputError, match="past the limit"):
        read_stories(tmp_path / "past.csv")


@pytest.mark.parametrize("system", ["imsl", "bart"])
def test_tokenising_in_chunks_changes_no_token(quick, tmp_path, monkeypatch, system):
    def ids(chunk):
        monkeypatch.setenv("IMSL_CACHE", str(tmp_path / str(chunk)))
        monkeypatch.setattr(tokens, "CHUNK", chunk)
        return system_of(quick(f"system={system}")).datamodule.encoded.tables["text"].ids.tolist()

    assert ids(7) == ids(100_000)
