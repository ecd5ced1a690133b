from datetime import UTC, datetime

import pytest

from imsl.data.rows import Row
from imsl.data.tables import writing
from imsl.data.tables.writing import check_fits, write_table
from imsl.errors import InputError
from tests.tables import ODD_TEXTS, read


def written(path, values, name="a"):
    write_table(path, [name], ({name: value} for value in values))
    return [value for row in read(path) for value in row.values()]


@pytest.mark.parametrize("ending", ["xlsx", "jsonl", "parquet"])
def test_typed_formats_keep_texts_exactly(tmp_path, ending):
    texts = [*ODD_TEXTS, "#N/A", "007", "-1"]
    assert written(tmp_path / f"t.{ending}", texts) == texts


@pytest.mark.parametrize("ending", ["csv", "tsv"])
def test_separated_text_holds_no_formula(tmp_path, ending):
    file = tmp_path / f"t.{ending}"
    values = ["=SUM(A1)", " +A1", "@x", "-1+A1", "-1.5", -2e-9, "a=b"]
    assert written(file, values, "=B1") == ["'=SUM(A1)", "' +A1", "'@x", "'-1+A1", "-1.5", "-2e-09", "a=b"]
    assert list(read(file)[0]) == ["'=B1"]


def test_what_excel_cannot_hold_is_written_as_text_or_refused(tmp_path):
    values = [10**18 + 1, datetime(2020, 1, 2, tzinfo=UTC), ["a"], "a\x1bb"]
    expected = ["1000000000000000001", "2020-01-02 00:00:00+00:00", '["a"]', "a_x001B_b"]
    assert written(tmp_path / "t.xlsx", values) == expected
    with pytest.raises(InputError, match="line 3 does not fit"):
        check_fits(tmp_path / "t.xlsx", 1, Row("line 3", {"a": "x" * 32_768}))


@pytest.mark.parametrize(
    "values, expected", [([None, None, 1, 2.5], [None, None, 1.0, 2.5]), ([1, 2, "x", None], ["1", "2", "x", None])]
)
def test_a_parquet_column_takes_the_type_of_all_its_rows(tmp_path, monkeypatch, values, expected):
    monkeypatch.setattr(writing, "_PARQUET_GROUP", 2)
    assert written(tmp_path / "t.parquet", values) == expected
