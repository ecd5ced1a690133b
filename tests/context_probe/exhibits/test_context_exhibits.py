from collections import defaultdict
from dataclasses import replace

import pytest
from matplotlib.figure import Figure as Canvas
from rich.console import Console

from context_probe.exhibits import CATALOGUE, NAMES, dashboard
from imsl.errors import InputError
from imsl.jobs.experiments import Experiment
from imsl.report.baselines import Baselines
from imsl.report.layout import TableLayout
from imsl.report.outline import Outline
from imsl.report.terminal import show
from imsl.study import exhibits_of
from tests.context_probe.exhibits.synthetic import demo, right_unless, write_run, write_whole_study
from tests.report.examples import rows_of


@pytest.fixture(scope="module")
def whole(tmp_path_factory):
    def answers(system, trained, seed):
        if trained != "none":
            return right_unless(none=9, remove=6)
        if system in ("bart_iekg", "bart_mnli_iekg", "pier"):
            return right_unless(remove=27, remove_random=9)
        return right_unless(none=9, remove=36, **{f"keep_{share}": 9 for share in range(10, 100, 10) if share != 40})

    runs = write_whole_study(tmp_path_factory.mktemp("runs"), answers)
    return {exhibit.name: exhibit for exhibit in CATALOGUE.draw(runs, NAMES)}


def one(runs, name):
    return CATALOGUE.draw(runs, [f"context-{name}"])[0]


def test_every_exhibit_is_there_and_names_its_protocol(whole):
    assert all(any(found == name or found.startswith(f"{name}-") for found in whole) for name in NAMES)
    assert "context-missing" not in whole
    for exhibit in whole.values():
        assert "Protocol: paper." in exhibit.setting
        assert all(len(row) == len(table.columns) for table in exhibit.tables for row in table.rows)


def test_figures_draw_what_their_tables_hold(whole):
    drawn = {}
    for name in [*(f"context-figure{number}" for number in range(2, 8)), "context-grid-impli"]:
        whole[name].figures[0].draw(drawn.setdefault(name, Canvas()))
    bars = [bar.get_width() for bar in drawn["context-figure2"].axes[0].patches]
    assert bars == [row["Gain, measured"].value for row in rows_of(whole["context-figure2"].tables[0])]
    assert sum(bar.get_height() for bar in drawn["context-figure7"].axes[0].patches) == 7
    assert [text.get_text() for text in drawn["context-grid-impli"].axes[0].texts][:3] == ["75.00", "0.00", "100.00"]


def test_measured_figures_stand_beside_the_published_ones(whole):
    accuracies, gains = map(rows_of, whole["context-table8"].tables)
    assert (accuracies[0]["all, measured"].mean, accuracies[0]["all, paper"]) == (75, 57.22)
    assert (accuracies[1]["antonym, measured"].mean, accuracies[1]["antonym, paper"]) == (0, 24.8)
    assert (gains[0]["Gain, measured"].value, gains[0]["Paper, gain"]) == (-75, 3.8)
    assert gains[0]["Paper, z-test p"].value == pytest.approx(0.063, abs=5e-4)
    assert (gains[-1]["System"], gains[-1]["Paper, gain"]) == ("Mistral-LoRA", None)
    assert rows_of(whole["context-table17"].tables[1])[1]["Gain, measured"].value == -25  # over `random`


def test_tables_1_and_2_give_what_the_paper_prints(whole):
    best = rows_of(whole["context-table1"].tables[0])
    printed = [(60, 0.59), (90, 0.17), (20, 0.55), (80, 0.42), (90, 0.42)]
    assert [(row["Paper, % kept"], row["Paper, gain"]) for row in best] == printed
    assert [row["Measured, % kept"] for row in best[:2]] == [40, 90]
    shuffled = [row["Paper, gain"] for row in rows_of(whole["context-table2-impli"].tables[0])]
    assert shuffled[:7] == [3.19, -1.98, -8.55, -6.05, 0.6, 0.61, -1.29]


def test_the_table_that_lists_words_of_the_data_says_so(whole):
    assert [table.quotes_data for table in whole["context-table3"].tables] == [True]


def test_inconsistent_published_totals_are_flagged(whole):
    flagged = [
        (name, row["Condition"])
        for name, exhibit in whole.items()
        for row in rows_of(exhibit.tables[0])
        if "the paper's classes give" in row.get("Flags", "")
    ]
    assert flagged == [("context-table11", "keep_50"), *[("context-table16-impli", "shuffle")] * 6]
    assert "The paper's entailment counts add up to 467, not its 528." in whole["context-table6"].notes


def test_verdicts_follow_the_runs(whole):
    verdicts = {verdict.claim.name: verdict.headline for verdict in whole["context-claims-impli"].verdicts}
    assert verdicts["general"] == verdicts["bart"] == "contradicted, for the stand-in"
    assert verdicts["idiom_aware"] == verdicts["pier"] == "supported, for the stand-in"
    assert len(whole["context-claims-fnb"].verdicts) == 7


def test_the_grid_tells_familiarity_from_need(whole):
    familiarity, need = rows_of(whole["context-grid-impli"].tables[1])[:2]
    assert familiarity["Gain, measured"].value == pytest.approx(100 * 30 / 36)
    assert need["Gain, measured"].value == pytest.approx(100 * 3 / 36)
    assert familiarity["System"] == "BART"
    of_all, of_paper = (
        {row[0] for row in whole[f"context-{n}"].tables[0].rows} for n in ("conditions-impli", "table8")
    )
    assert of_all - of_paper == {
        "BART, trained with the context removed",
        "BART, trained with the words of the context shuffled",
    }


def test_seen_sentences_are_told_from_unseen_ones(tmp_path):
    trained = {example.cluster for example in demo("impli")[0].splits["train"]}
    run = write_run(tmp_path, answer=lambda _, __, e: e.label if e.cluster in trained else 1 - e.label)
    rows = rows_of(one([run], "seen").tables[0])[:4:2]
    assert [(row["Sentence"], row["Intact accuracy"].mean) for row in rows] == [("seen", 100), ("unseen", 0)]
    assert sum(row["Examples"] for row in rows) == 36


def test_accuracy_is_split_by_frequency(tmp_path):
    ids = [example.id for example in demo("impli")[0].splits["test"]]
    idiom_of = {id: "rare" if index < 18 else "common" for index, id in enumerate(ids[:30])}
    facts = {"frequency": {"source": "mine.csv", "idiom_of": idiom_of, "counts": {"rare": 2, "common": 9000}}}
    exhibit = one([write_run(tmp_path, answer=right_unless(remove=9), facts=facts)], "figure6")
    rows = rows_of(exhibit.tables[0])[:2]
    assert [(r["Occurrences"], r["Pairs"], r["Gain, measured"].value) for r in rows] == [
        ("2", 18, -50),
        ("9,000", 12, 0),
    ]
    assert exhibit.notes[0].startswith("The idioms' counts come from mine.csv. They cover the idioms of 30 of the 36")
    assert exhibit.summary.answer.endswith("The counts are from mine.csv.")


def test_exhibits_that_need_magpie_say_when_it_was_missing(tmp_path):
    run = write_run(tmp_path, facts={key: {"missing": "No MAGPIE."} for key in ("frequency", "idiomaticity")})
    assert all("No MAGPIE." in one([run], name).notes[0] for name in ("figure6", "figure7", "idiomaticity"))


def test_missing_failed_and_degenerate_runs_show_as_such(tmp_path):
    runs = [
        write_run(tmp_path, answer=lambda condition, index, _: None if condition == "remove" and index < 2 else 1),
        write_run(tmp_path, "bart_iekg", status="failed"),
        write_run(tmp_path, "bart_mnli", conditions=["none"]),
    ]
    exhibit = one(runs, "claims")
    assert [(row["Seeds"], row["Pairs"], row["Flags"]) for row in rows_of(exhibit.tables[0])[:4]] == [
        ("1", 34, "one class only; below the constant answer; 2 left out"),
        ("1 failed", None, ""),
        ("1", None, "not evaluated"),
        ("missing", None, ""),
    ]
    assert [verdict.claim.name for verdict in exhibit.verdicts if verdict.outcome != "not tested"] == ["bart"]


@pytest.mark.parametrize("data", ["impli", "fnb"])
def test_a_sweep_in_which_everything_failed_still_has_a_report(tmp_path, data):
    runs = [write_run(tmp_path, data=data, trained=trained, status="failed") for trained in ("none", "remove")]
    exhibits = CATALOGUE.draw(runs, NAMES)
    for figure in (figure for exhibit in exhibits for figure in exhibit.figures):
        figure.draw(Canvas())
    assert any("out of memory" in note for note in exhibits[0].notes)


def test_exhibits_without_runs_do_not_stop_the_others(tmp_path):
    runs = [write_run(tmp_path, data="flute"), write_run(tmp_path, study="stage")]
    table15, missing = exhibits_of(runs, ["context-table8", "context-table15", "context-grid"])
    assert table15.name == "context-table15"
    assert [row[1] for row in missing.tables[0].rows] == ["IMPLI", "any corpus"]
    with pytest.raises(InputError, match="exhibits=context-table99"):
        CATALOGUE.draw(runs, ["context-table99"])


def test_protocols_and_scales_never_share_a_table(tmp_path):
    runs = [
        write_run(tmp_path, data="flute", **options) for options in ({}, {"protocol": "corrected"}, {"scale": "small"})
    ]
    exhibits = CATALOGUE.draw(runs, ["context-table15"])
    assert len({exhibit.name for exhibit in exhibits}) == len({exhibit.setting for exhibit in exhibits}) == 3


def test_a_ready_made_model_gets_the_general_exhibit_alone(tmp_path):
    [exhibit] = CATALOGUE.draw([write_run(tmp_path, "probe", conditions=["none", "keep_50", "remove"], data="fnb")])
    assert [row[:2] for row in exhibit.tables[0].rows] == [
        ("tiny-bart, ready-made", name) for name in ("none", "remove", "keep_50")
    ]
    assert exhibit.explorer


def test_every_exhibit_has_a_sweep():
    assert tuple(Experiment.load("context").exhibits) == NAMES
    part = Experiment.load("context-table11")
    assert (part.exhibits, part.seeds["paper"]) == (["context-table11"], "42,43,44")
    assert part.grids == [{"overrides": ["system=bart_iekg", "data=fnb"]}]


def test_the_dashboard_shows_only_what_a_summary_run_logs(whole):
    logged = {f"tables/{e.stem(table)}" for e in whole.values() for table in e.all_tables}
    logged |= {f"figures/{e.stem(figure)}" for e in whole.values() for figure in e.figures}
    panels = [panel for section in dashboard.sections().values() for panel in section]
    shown = {panel.table_name for panel in panels if hasattr(panel, "table_name")}
    shown |= {key for panel in panels for key in getattr(panel, "media_keys", ())}
    assert "figures/context-grid-impli" in shown
    assert shown <= logged


def test_models_at_chance_neither_support_nor_contradict_the_paper(tmp_path):
    def constant(condition, index, example):
        return int(condition == "remove")  # the commoner class with context, and the rarer one without

    [verdict] = (v for v in one([write_run(tmp_path, answer=constant)], "claims").verdicts if v.claim.name == "bart")
    assert verdict.outcome == "withheld" and "cannot test the claim" in verdict.evidence


def test_table_7_gives_the_training_that_was_done(tmp_path):
    def epochs_and_steps(run):
        [row] = (row for row in rows_of(one([run], "table7").tables[0]) if row["System"] == "BART")
        return row["Epochs"], row["Steps"]

    run = write_run(tmp_path, trainer={"max_epochs": 1, "max_steps": 60})
    assert epochs_and_steps(run) == (None, "at most 60")
    assert epochs_and_steps(replace(run, record={**run.record, "training": {"steps": 60, "epochs": 0.25}})) == (
        "0.25",
        60,
    )


def test_the_seen_table_says_why_its_count_can_differ_from_the_corpus_s(whole):
    assert "The validation split" in whole["context-seen-fnb"].notes[0]


def test_a_gain_has_one_corrected_p_in_all_tables(whole):
    found = defaultdict(list)
    for name in ("table8", "figure2", "table2-impli", "table16-impli", "conditions-impli", "claims-impli"):
        for row in (row for table in whole[f"context-{name}"].tables for row in rows_of(table)):
            if p := row.get("Gain, Holm p"):
                found[row.get("System") or row["Model"], row["Condition"]].append(p.value)
    assert (len(found["BART", "remove"]), len(found["BART", "shuffle"])) == (4, 3)
    judged = {verdict.claim.name: verdict.p_value for verdict in whole["context-claims-impli"].verdicts}
    assert found["BART", "remove"][0] == judged["bart"]
    assert all(len(set(values)) == 1 for values in found.values()) and 0 < found["PIER+", "remove"][0] < 0.05


def test_the_report_opens_with_the_claims_on_impli_and_agrees_with_their_verdicts(whole):
    outline = Outline("", list(whole.values()))
    assert [exhibit.name for exhibit in outline.answering] == [f"context-claims-{n}" for n in ("impli", "fnb", "flute")]
    assert outline.lead.summary.answer == "Among 7 models, accuracy falls clearly for 7."
    outcomes = {verdict.claim.name: verdict.outcome for verdict in outline.lead.verdicts}
    assert (outcomes["bart"], outcomes["pier"]) == ("contradicted", "supported")
    assert outline.lead.summary.baselines == Baselines(50.0, pytest.approx(100 * 24 / 36))
    assert all(exhibit.summary for exhibit in whole.values())


def test_a_single_table_brings_the_explorer_that_it_links_to(tmp_path):
    exhibits = CATALOGUE.draw([write_run(tmp_path)], ["context-table8"])
    assert exhibits[0].tables[0].links and Outline("", exhibits).explorer_for(exhibits[0])


def test_a_gain_over_random_letters_is_asked_about_as_that(whole):
    assert whole["context-table17"].summary.question == (
        "If the idiom is replaced by random letters, does accuracy on the sample that stands in for IMPLI change when "
        "the context is removed?"
    )


def printed_lines(exhibits):
    console = Console(width=120, record=True)
    show(exhibits, console)
    return len(console.export_text().splitlines())


def test_the_whole_study_is_summed_up_in_a_few_lines(whole):
    assert printed_lines(list(whole.values())) < 70


@pytest.mark.parametrize(
    ("options", "answer"),
    [
        ({"status": "failed"}, "There is no result, as no run has finished"),
        ({"conditions": ["none"]}, "BART gets 100.0% right, on intact input."),
    ],
)
def test_runs_without_gains_say_so_briefly(tmp_path, options, answer):
    exhibits = CATALOGUE.draw([write_run(tmp_path, **options)])
    assert Outline("", exhibits).lead.summary.answer.startswith(answer) and printed_lines(exhibits) < 70


def test_the_result_at_full_size_comes_first_and_each_scale_keeps_its_examples(tmp_path):
    runs = [write_run(tmp_path, scale=scale) for scale in ("demo", "paper")]
    runs[0] = replace(runs[0], record={**runs[0].record, "stand_ins": ["A small model stands in."]})
    outline = Outline("", CATALOGUE.draw(runs, ["context-claims"]))
    assert outline.lead.summary.question.endswith("(paper protocol, paper scale)") and len(outline.explorers) == 2


def test_an_accuracy_on_fewer_examples_meets_their_own_constant_answer(tmp_path):
    def answer(condition, index, example):
        is_dropped = condition == "remove" and example.subset == "antonym"
        return None if is_dropped else example.label if condition == "none" or index % 3 else 1 - example.label

    layout = TableLayout(one([write_run(tmp_path, answer=answer)], "table8").tables[0])
    cell = layout.table.rows[1][4]
    assert 50 < cell.mean <= 100 * 24 / 36 and layout.table.own_baselines[1, 4].constant == 50 and not layout.below


def test_the_z_test_stands_only_beside_the_paper_s_figures(whole):
    with_test = set()
    for name, exhibit in whole.items():
        for table in exhibit.tables:
            has_test = any(column.title == "z-test p" for column in table.columns)
            assert has_test == ("z-test" in table.caption)
            if has_test:
                assert any(column.group == "Paper" for column in table.columns)
                with_test.add(name)
    assert {"context-table1", "context-table8"} < with_test


def test_the_explorer_s_counts_of_idioms_name_their_source(whole):
    assert "The idioms' counts come from the embedded stand-in for MAGPIE." in " ".join(
        whole["context-conditions-impli"].notes
    )


def test_the_constant_answer_gets_both_classes_of_impli_that_share_its_label(whole):
    caption = whole["context-conditions-impli"].tables[1].caption
    assert caption.endswith("gets 100 in antonym and non_entailment, and 0 in entailment.")


@pytest.mark.parametrize(
    ("protocol", "name", "is_noted"),
    [
        ("paper", "table16", True),
        ("paper", "conditions", True),
        ("paper", "table8", False),
        ("corrected", "table16", False),
    ],
)
def test_shuffling_each_side_apart_is_noted_where_it_was_done(tmp_path, protocol, name, is_noted):
    run = write_run(tmp_path, protocol=protocol, conditions=["none", "remove", "shuffle"])
    assert any("each side of the idiom apart" in note for note in one([run], name).notes) == is_noted


def test_a_verdict_gives_only_the_departures_of_its_own_system(whole):
    departures = {v.claim.name: " ".join(v.claim.departures) for v in whole["context-claims-impli"].verdicts}
    assert "We inject the knowledge ourselves." in departures["bart_iekg"]
    assert "inject" not in departures["bart"]
    assert "We use a softmax." in departures["mistral_ft"]
    assert "softmax" not in departures["mistral"]  # which is never trained


def test_a_model_that_takes_no_step_has_seen_nothing(whole):
    systems = {row[0] for row in whole["context-seen-impli"].tables[0].rows}
    assert "Mistral-FT" in systems and "Mistral" not in systems
