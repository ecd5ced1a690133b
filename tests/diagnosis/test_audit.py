import csv
import json
import random
import re

import pytest

from context_probe.readers.copies import SAMPLE
from imsl.config.schema import DataConfig
from imsl.data.cases import Case, Cases
from imsl.diagnosis.audit import Audit, read_cases
from imsl.diagnosis.audit_page import AuditPage
from imsl.diagnosis.findings import find_faults
from imsl.diagnosis.shortcuts import find_artefacts, word_reader
from tests.tables import ODD_TEXTS, long_rows, read, story_rows, write


@pytest.fixture
def audit(imsl, tmp_path):
    def run(*overrides):
        assert imsl("audit", f"output={tmp_path / 'audit'}", *overrides) == 0
        return json.loads((tmp_path / "audit" / "audit.json").read_text("utf-8"))

    return run


def counts(result):
    return {(f["check"], f["split"], f["against"]): f["count"] for f in result["findings"]}


def random_pairs(count, seed=0):
    generator = random.Random(seed)

    def text():
        return " ".join(f"w{generator.randrange(60)}" for _ in range(8))

    return [{"premise": text(), "hypothesis": text(), "label": generator.randrange(2)} for _ in range(count)]


def test_sound_data_has_no_findings(audit, tmp_path):
    result = audit("data=pairs", f"data.path={write(tmp_path / 'p.csv', random_pairs(300))}")
    assert (result["findings"], result["artefacts"], len(result["shortcuts"])) == ([], [], 6)


def test_a_baseline_below_chance_is_called_so(audit, tmp_path):
    for split, rows, telling in (("train", random_pairs(200), 1), ("dev", random_pairs(60, 1), 0)):
        for row in rows:
            row["hypothesis"] += " surely" if row["label"] == telling else " hardly"
        write(tmp_path / f"{split}.csv", rows)
    audit("data=pairs", f"data.path={tmp_path}")
    [table] = (tmp_path / "audit").rglob("*shortcuts.csv")
    flags = {row["Split"]: row["Flags"] for row in read(table) if row["Baseline"] == "hypothesis only"}
    assert flags == {"held-out train": "", "dev": "below chance"}


def test_planted_faults_are_counted(audit, tmp_path):
    train, dev, test = random_pairs(300), random_pairs(60, 1), random_pairs(12, 2)
    for row in train + dev:
        row["hypothesis"] += " surely" if row["label"] else " hardly"
    train += [
        train[0],
        train[1] | {"premise": train[1]["premise"].upper()},
        train[2] | {"label": 1 - train[2]["label"]},
    ]
    dev[0] = train[5] | {"label": 1 - train[5]["label"]}
    dev[1]["premise"] = train[6]["premise"] + " !"
    for name, rows in {"train": train, "dev": dev, "test": [row | {"label": 1} for row in test]}.items():
        write(tmp_path / f"{name}.csv", rows)
    result = audit("data=pairs", f"data.path={tmp_path}")
    assert {key: count for key, count in counts(result).items() if key[0] != "shortcut"} == {
        ("duplicates", "train", None): 3,
        ("conflicting_labels", "train", None): 1,
        ("placeholder_labels", "test", None): 12,
        ("shared_rows", "dev", "train"): 1,
        ("shared_contexts", "dev", "train"): 2,
        ("conflicting_labels", "dev", "train"): 1,
    }
    beaten = {shortcut["baseline"] for shortcut in result["shortcuts"] if shortcut["beats_constant"]}
    assert beaten == {"hypothesis only", "changed words only"}
    assert {shortcut["split"] for shortcut in result["shortcuts"]} == {"held-out train", "dev"}
    checks = [finding["check"] for finding in result["findings"]]
    assert checks[0] == "shortcut" and checks.index("shared_rows") < checks.index("duplicates")
    with (tmp_path / "audit/rows.csv").open() as stream:
        rows = list(csv.DictReader(stream))
    for rank, finding in enumerate(result["findings"], 1):
        assert len({row["entry"] for row in rows if row["finding"] == str(rank)}) == finding["count"]
    leaked = [(row["premise"], row["label"]) for row in rows if row["check"] == "shared_rows"]
    assert leaked == [(row["premise"], ("no", "yes")[row["label"]]) for row in (train[5], dev[0])]
    words = {(found["word"], found["label"], round(found["correct_share"], 1)) for found in result["artefacts"]}
    assert words == {("surely", "yes", 1), ("hardly", "no", 1)}
    places = read(tmp_path / "audit/tables/audit-places.csv")
    assert [row["Split"] for row in places if row["Check"] == "shared rows"] == ["train", "dev"]
    assert all(row["Split"].removeprefix("held-out ") + ".csv" in row["Row"] for row in places)


def labelled_texts(texts_and_labels):
    cases = []
    for number, (text, label) in enumerate(texts_and_labels):
        cases.append(Case(f"row {number}", (f"context {number}",), (text,), (True,), label=label))
    return cases


def test_a_word_that_avoids_one_of_three_labels_goes_with_the_others():
    rows = [("plain" if label == "a" else "odd", label) for label in "abc" * 40]
    data = Cases("mine", "real", ("context", "text"), {"train": labelled_texts(rows)})
    found = {artefact.label: artefact for artefact in find_artefacts(data, word_reader()) if artefact.word == "odd"}
    assert (found["any but a"].correct_share, found["any but a"].expected_share) == pytest.approx((1, 2 / 3))
    assert "a" not in found


def test_single_texts_have_no_contexts_to_count():
    cases = [Case(f"row {number}", (), (f"text {number}",), (True,), label="a") for number in range(3)]
    audit = Audit.of(Cases("mine", "real", ("context", "text"), {"train": cases}))
    assert audit.splits["train"].distinct_contexts == 0


def test_the_opening_gives_a_shortcut_s_figure_on_test_too():
    train = labelled_texts(zip(["good", "poor"] * 100, "ab" * 100, strict=True))
    test = labelled_texts(zip(["good", "good", "poor", "poor"] * 10, "ab" * 20, strict=True))
    data = Cases("mine", "real", ("context", "text"), {"train": train, "test": test})
    exhibit = AuditPage(Audit.of(data), data.parts).exhibit()
    (opening,) = (sentence for _, sentence in exhibit.summary.points if "'text only'" in sentence)
    assert "gets 100.0% of the held-out train rows right" in opening
    scored = re.search(r"constant answer are scored on \d+ (.*)\.", exhibit.setting)[1]
    assert f"baselines get on the {scored}," in exhibit.summary.figure.caption
    assert "On the test rows it gets 50.0%, and the best constant answer gets 50.0%." in opening


@pytest.mark.parametrize("layout", [list, long_rows])
def test_stories_with_a_shortcut_and_labels_in_order(audit, tmp_path, layout):
    rows = [row | {f"hyp{row['label']}": "It is a much longer text than the other."} for row in story_rows(120)]
    result = audit("data=stories", f"data.path={write(tmp_path / 's.csv', layout(rows))}")
    assert result["splits"]["all"]["labels"] == {"candidate 1": 60, "candidate 2": 60}
    assert not [f["message"] for f in result["findings"] if "all rows" in f["message"]]
    assert counts(result)["ordered_labels", "all", None] == 119
    assert {s["baseline"]: s["accuracy"] for s in result["shortcuts"]}["length"] == 1


def test_odd_texts_stay_text_in_every_file(audit, tmp_path):
    rows = [{"premise": " ".join(ODD_TEXTS), "hypothesis": "h", "label": label} for label in (0, 1)]
    audit("data=pairs", f"data.path={write(tmp_path / '=a_b%.csv', rows)}")
    page = (tmp_path / "audit" / "index.html").read_text("utf-8")
    assert "&lt;script&gt;alert(1)" in page and "<script>alert" not in page and "${oc.env:HOME}" in page
    assert "'=a_b%.csv, line 2" in (tmp_path / "audit/tables/audit-places.csv").read_text("utf-8")
    assert r"100\% of a\_b" in (tmp_path / "audit/tables/audit-places.tex").read_text("utf-8")


@pytest.mark.parametrize(
    "overrides, rows",
    [
        (["data=art"], {"dev": 60, "test": 60}),
        (["data=flute"], {"train": 96}),
        (["data=impli"], {"train": 72, "test": 36}),
        (["data=fnb"], {"train": 30, "dev": 14, "test": 2}),
        (["data=magpie"], {"all": 49}),
        (["data=snli_revised"], {"train": 36, "dev": 3, "test": 5}),
        (["data=narratives", f"data.path={SAMPLE / 'fnb'}"], {"train": 30, "dev": 14, "test": 2}),
    ],
)
def test_every_corpus_is_audited_whole(audit, overrides, rows):
    splits = audit("scale=demo", *overrides)["splits"]
    assert {name: splits[name]["rows"] for name in rows} == rows


def faults(reader, path):
    data = {"_target_": f"context_probe.readers.{reader}", "path": path, "source": "real"}
    findings = find_faults(read_cases(DataConfig.of(data)))
    return {(finding.check, finding.split, finding.against): finding for finding in findings}


def test_the_faults_of_impli(public_data):
    found = faults("impli.read_impli", public_data / "impli")
    overlap = found["shared_contexts", "test", "train"]
    assert (overlap.count, overlap.total, "(6 letter for letter)" in overlap.message) == (459, 1157, True)
    assert found["conflicting_labels", "train", None].count == 12
    assert "(1,106 letter for letter)" in found["duplicates", "train", None].message


def test_the_faults_of_fnb(public_data):
    found = faults("fnb.read_fnb", public_data / "fnb")
    assert found["shared_contexts", "dev", "train"].count == 355
    assert found["placeholder_labels", "test", None].count == 1542
