import zipfile
from pathlib import Path

import datasets
import openpyxl
import pandas
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from imsl.abductive.knowledge.relations import Inference, read_knowledge
from imsl.abductive.user_stories import read_stories
from imsl.data import rows as limits
from imsl.data.tables import reader
from imsl.errors import InputError
from tests.tables import ODD_TEXTS, story_rows, write

ROWS = story_rows()
RIGHT = [(r["obs1"], r["obs2"], (r["hyp1"], r["hyp2"]), r["label"] - 1) for r in ROWS]
HEADER = "obs1,obs2,hyp1,hyp2,label\n"


def contents(source, **options):
    stories = read_stories(source, split=False, **options).evaluation["dev"]
    return [(*story.texts, story.candidates, story.label) for story in stories]


@pytest.mark.parametrize("ending", ["csv", "tsv", "txt", "jsonl", "json", "parquet", "xlsx"])
def test_every_format_gives_the_same_stories(tmp_path, ending):
    assert contents(write(tmp_path / f"s.{ending}", ROWS)) == RIGHT


@pytest.mark.parametrize("make", [list, iter, datasets.Dataset.from_list, pandas.DataFrame])
def test_tables_in_memory(make):
    assert contents(make(ROWS)) == RIGHT


SAVED_AS = {
    "title": lambda text: 'Our "stories", 2024\n\nsep=;\n' + text,
    "mark": lambda text: "\ufeff" + text,
    "mac": lambda text: text.replace("\n", "\r"),
    "empty rows": lambda text: text.replace("\n", "\n \n,,,,\n", 2).replace(",,,,", ""),
    "header in words": lambda text: text.replace("obs", "Observation ").replace("hyp", "HYPOTHESIS_"),
    "lettered": lambda text: text.replace("hyp1", "Option A").replace("hyp2", "Option B"),
    "trailing spaces": lambda text: text.replace("\n", " \n"),
    "no-break spaces": lambda text: text.replace("dog ran", "dog\xa0ran"),
    "decomposed accent": lambda text: text.replace("ë", "e\u0308"),
    "joined files": lambda text: text + text.splitlines()[0],
}


@pytest.mark.parametrize("separator", ",;\t|")
@pytest.mark.parametrize("change", SAVED_AS)
def test_files_as_people_save_them(tmp_path, separator, change):
    file = Path(write(tmp_path / "s.csv", ROWS, separator))
    file.write_bytes(SAVED_AS[change](file.read_text("utf-8")).encode())
    assert contents(file) == RIGHT


@settings(derandomize=True, deadline=None, max_examples=40)
@given(st.lists(st.text("a,;|\t\n\"' é", max_size=8).map(lambda t: f"{t}x{t}".strip()), min_size=4, max_size=4))
def test_any_quoted_text_comes_back(tmp_path_factory, texts):
    row = dict(zip(("obs1", "obs2", "hyp1", "hyp2"), texts, strict=True))
    for separator in ",;\t":
        file = write(tmp_path_factory.getbasetemp() / "any.csv", [row], separator)
        assert contents(file) == [(*texts[:2], tuple(texts[2:]), None)]


@pytest.mark.parametrize("first, second", [('"Hi," he said', "b"), ('"Open', 'closed"')])
def test_quotation_marks_in_unquoted_tab_separated_text_stay_text(tmp_path, first, second):
    (tmp_path / "s.tsv").write_text(f"obs1\tobs2\thyp1\thyp2\n{first}\to\tx\ty\n{second}\to\tx\ty\n")
    assert [story[0] for story in contents(tmp_path / "s.tsv")] == [first, second]


@pytest.mark.parametrize("ending", ["csv", "jsonl"])
@pytest.mark.parametrize("encoding", ["utf-16", "utf-16-le", "gb18030"])
def test_another_encoding_is_refused_by_naming_the_option(tmp_path, ending, encoding):
    file = write(tmp_path / f"s.{ending}", ROWS, encoding=encoding)
    with pytest.raises(InputError, match=r"data\.encoding"):
        contents(file)
    assert contents(file, encoding=encoding) == RIGHT


@pytest.mark.parametrize(
    "name, text, message",
    [
        ("s.csv", "", "is empty"),
        ("s.csv", HEADER, "has no rows"),
        ("s.csv", "Title\nbefore,obs2,hyp1,hyp2\na,b,c,d\n", r"(?s)'before', 'obs2'.*data\.columns\.obs1="),
        ("s.csv", HEADER + "a,b,c,d,2\na, b,b,c,d,2\n", "line 3 has 6 cells"),
        ("s.csv", HEADER + '"a,b,c,d,2\na,b,c,d,2\n', "line 2: a quotation mark"),
        ("s.csv", HEADER + '"a\nb",b,c,d,2\na,,c,d,2\n', "line 4: obs2 is empty"),
        ("s.csv", "obs1,obs2,hyp1,hyp2,hyp2\na,b,c,d,e\n", "two columns are named 'hyp2'"),
        ("s.csv", "obs1,Obs 1,obs2,hyp1,hyp2\na,b,c,d,e\n", "could each be obs1"),
        ("s.csv", "obs1,obs2,hyp1,hyp3\na,b,c,d\n", "none for candidate 2"),
        ("s.csv", HEADER + "a" * 50_001 + ",b,c,d,2\n", "50,001 characters"),
        ("s.csv", HEADER + "a" * 200_000 + ",b,c,d,2\n", "limit of 131,072"),
        ("s.jsonl", '{"obs1": "\\ud83d", "obs2": "b", "hyps": ["c", "d"]}', "half a character"),
        ("s.jsonl", "[" * 100_000, "not JSON"),
        ("s.xlsx", "text", "not a whole Excel workbook"),
        ("s.parquet", "text", "not a whole Parquet file"),
        ("s.ods", "text", "ending is not one of"),
    ],
    ids=lambda value: value[:24],
)
def test_refusals_name_their_cause(tmp_path, name, text, message):
    (tmp_path / name).write_text(text)
    with pytest.raises(InputError, match=message):
        contents(tmp_path / name)


@pytest.mark.parametrize("module, limit", [(reader, "MOST_ROWS"), (reader, "LARGEST_FILE"), (limits, "LONGEST_LINE")])
def test_limits(tmp_path, monkeypatch, module, limit):
    monkeypatch.setattr(module, limit, 5)
    with pytest.raises(InputError, match="limit of"):
        contents(write(tmp_path / "s.csv", ROWS))


def test_columns_in_any_script_can_be_mapped(tmp_path):
    names = {"obs1": "कि", "obs2": "का", "hyp1": "假设 一", "hyp2": "obs1", "label": "#"}
    file = write(tmp_path / "s.csv", [{names[key]: value for key, value in row.items()} for row in ROWS])
    assert contents(file, columns=names) == RIGHT
    with pytest.raises(InputError, match="no column 'gold'"):
        contents(file, columns=names | {"label": "gold"})


def test_a_workbook_with_notes_formulas_and_several_tables(tmp_path):
    file = write(tmp_path / "s.xlsx", ROWS)
    book = openpyxl.load_workbook(file)
    book.active.insert_rows(1, 2)
    book.active.insert_cols(1)
    book.create_sheet("Read me", 0).append(["Notes"])
    book.save(file)
    assert contents(file) == RIGHT
    book.copy_worksheet(book["Sheet"])["B4"] = "#NAME?"
    book.save(file)
    with pytest.raises(InputError, match=r"data\.sheet"):
        contents(file)
    assert contents(file, sheet="Sheet") == RIGHT
    with pytest.raises(InputError, match="row 4: obs1 shows the error #NAME"):
        contents(file, sheet="Sheet Copy")


def test_a_formula_is_read_as_its_result(tmp_path):
    draft = write(tmp_path / "draft.xlsx", [*ROWS[:5], ROWS[5] | {"label": "=1+1"}])
    with zipfile.ZipFile(draft) as before, zipfile.ZipFile(tmp_path / "s.xlsx", "w") as after:
        for name in before.namelist():
            content = before.read(name).replace(b"<v />", b"<v>2</v>").replace(b"<v></v>", b"<v>2</v>")
            after.writestr(name, content)
    assert contents(tmp_path / "s.xlsx") == RIGHT


@pytest.mark.parametrize("ending", ["csv", "xlsx", "jsonl"])
def test_odd_texts_are_read_as_they_stand(tmp_path, ending):
    file = write(tmp_path / f"s.{ending}", [ROWS[1] | {"hyp1": text} for text in (*ODD_TEXTS, "None", "N/A")])
    assert [story[2][0] for story in contents(file)] == [*ODD_TEXTS, "None", "N/A"]


def test_a_hub_id_keeps_its_splits_and_class_names(monkeypatch):
    rows = datasets.Dataset.from_list([row | {"label": 2 - row["label"]} for row in ROWS])
    rows = rows.cast_column("label", datasets.ClassLabel(names=["hyp2", "hyp1"]))
    hub = {("team/stories", "small"): datasets.DatasetDict(train=rows, validation=rows.select([0, 1]))}
    monkeypatch.setattr(datasets, "load_dataset", lambda *name, revision: hub[name])
    corpus = read_stories("team/stories:small")
    assert [story.label for story in corpus.train] == [right[3] for right in RIGHT]
    assert len(corpus.evaluation["dev"]) == 2
    with pytest.raises(InputError, match="could not be loaded from the hub"):
        read_stories("team/other")
    with pytest.raises(InputError, match="does not exist"):
        read_stories("team/stories.csv")


def test_class_names_survive_in_parquet_and_saved_folders(tmp_path):
    rows = datasets.Dataset.from_list([row | {"label": 2 - row["label"]} for row in ROWS])
    rows = rows.cast_column("label", datasets.ClassLabel(names=["hyp2", "hyp1"]))
    rows.to_parquet(tmp_path / "s.parquet")
    rows.save_to_disk(tmp_path / "saved")
    assert contents(tmp_path / "s.parquet") == contents(tmp_path / "saved") == RIGHT


def test_a_knowledge_file_may_be_a_spreadsheet(tmp_path):
    file = Path(write(tmp_path / "k.xlsx", [{"Sentence": "A.", "Relation": "XNEED", "Inference": "b"}]))
    assert read_knowledge(file) == [Inference("A.", "xNeed", "b")]
