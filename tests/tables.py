"""Small tables, written as users' tools write them."""

import csv
import json

import openpyxl
import pyarrow
import pyarrow.parquet

ODD_TEXTS = ("<script>alert(1)</script>", "=SUM(A1)", "</s>", "${oc.env:HOME}", "100% of a_b")


def story_rows(count=6):
    return [
        {
            "obs1": f"Zoë's dog ran off, on day {number}.",
            "obs2": f'She said "good boy" {number} times.',
            "hyp1": f"He came home at {number}.",
            "hyp2": f"狗 was never seen; {number}.",
            "label": number % 2 + 1,
        }
        for number in range(count)
    ]


def long_rows(rows):
    return [
        {"obs1": row["obs1"], "obs2": row["obs2"], "hypothesis": row[f"hyp{n}"], "label": int(row["label"] == n)}
        for n in (1, 2)
        for row in rows
    ]


def write(path, rows, delimiter=None, encoding="utf-8"):
    names = list(dict.fromkeys(name for row in rows for name in row))
    if path.suffix == ".jsonl":
        path.write_text("".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows), encoding)
    elif path.suffix == ".json":
        path.write_text(json.dumps(rows, indent=1), encoding)
    elif path.suffix == ".parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(rows), path)
    elif path.suffix == ".xlsx":
        book = openpyxl.Workbook()
        for cells in [names, *([row.get(name) for name in names] for row in rows)]:
            book.active.append(cells)
        book.save(path)
    else:
        with path.open("w", encoding=encoding, newline="") as stream:
            writer = csv.DictWriter(stream, names, delimiter=delimiter or ("\t" if path.suffix == ".tsv" else ","))
            writer.writeheader()
            writer.writerows(rows)
    return str(path)


def read(path):
    if path.suffix == ".jsonl":
        return [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    if path.suffix == ".parquet":
        return pyarrow.parquet.read_table(path).to_pylist()
    if path.suffix == ".xlsx":
        names, *rows = openpyxl.load_workbook(path, data_only=True).active.values
        return [dict(zip(names, row, strict=True)) for row in rows]
    with path.open(encoding="utf-8", newline="") as stream:
        return list(csv.DictReader(stream, delimiter="\t" if path.suffix == ".tsv" else ","))
