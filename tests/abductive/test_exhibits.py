import json
import re
import shutil
import subprocess
import sys
from dataclasses import replace
from itertools import chain
from pathlib import Path

import numpy as np
import pytest
import yaml
from matplotlib.figure import Figure
from sklearn.metrics import roc_auc_score

from imsl.abductive.exhibits import NAMES, build, dashboard
from imsl.abductive.exhibits.paper_claims import departures_of
from imsl.data.files import read_published
from imsl.data.metrics import accuracy
from imsl.data.runs import Run, find_runs, flatten, write_predictions
from imsl.errors import InputError
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.experiments import Experiment
from imsl.report.dashboard import build_workspace, write_spec
from imsl.report.latex import table_file
from imsl.report.publish import publish, write_report
from imsl.report.variants import Variant, settings
from tests.art_files import write_art
from tests.report.explored import followed
from tests.report.synthetic import write_every_sweep, write_run

SEEDS = range(5)


@pytest.fixture(scope="module")
def every_sweep(tmp_path_factory):
    return write_every_sweep(tmp_path_factory.mktemp("runs"), seeds=(0, 1), dev=60, test=60)


def by_row(table):
    return {row[0]: dict(zip((c.full_title for c in table.columns), row, strict=True)) for row in table.rows}


def verdict(runs, exhibit, name):
    return next(found for found in build(runs, [exhibit])[0].verdicts if found.claim.name == name)


def test_table3_rebuilds_each_figure_from_the_predictions(tmp_path):
    runs = [write_run(tmp_path, seed=seed) for seed in (0, 1, 2)]
    others = [write_run(tmp_path, "majority"), write_run(tmp_path, "gpt", status="failed")]
    [exhibit] = build([*runs, *others], ["table3"])
    rows, dev = by_row(exhibit.tables[0]), [run.predictions("dev") for run in runs]

    accuracies = [100 * np.mean([np.argmax(p.scores) == p.label for p in seed]) for seed in dev]
    measured = rows["IMSL"]["Dev accuracy, measured"]
    assert (measured.mean, measured.deviation) == pytest.approx((np.mean(accuracies), np.std(accuracies, ddof=1)))
    areas = [roc_auc_score(np.eye(2)[[p.label for p in s]].ravel(), np.ravel([p.scores for p in s])) for s in dev]
    assert rows["IMSL"]["Dev AUC, measured"].mean == pytest.approx(100 * np.mean(areas))
    assert (rows["IMSL"]["Dev AUC, paper"], rows["IMSL"]["Backbone"]) == (92.5, "tiny-encoder")
    assert [rows[name]["Seeds"] for name in ("Human", "IMSL", "GPT", "BERT")] == ["quoted", "3", "1 failed", "missing"]
    assert rows["L2R2, ListNet"]["Test accuracy, paper"] == 86.81
    assert "L2R2, hinge" not in rows and "L2R2, hinge" in exhibit.notes[0]  # neither run nor published
    assert rows["Majority"]["Dev AUC, measured"] is None
    assert exhibit.setting == (
        "Scale: small. Backbone: tiny-encoder. "
        "Data: made-up, 900 training stories, 200 dev examples, 200 test examples."
    )


def test_every_exhibit_is_drawn_and_needs_no_checkpoint_or_order(every_sweep, tmp_path):
    exhibits = build(every_sweep)
    assert [exhibit.name for exhibit in exhibits] == [*NAMES, "runs"]
    assert all(found.outcome != "not tested" for exhibit in exhibits for found in exhibit.verdicts)
    assert [e.all_tables for e in build(every_sweep[::-1])] == [e.all_tables for e in exhibits]
    assert not any((run.path / "checkpoints").exists() for run in every_sweep)
    publish(exhibits, tmp_path, "IMSL")
    assert sorted(file.stem for file in tmp_path.glob("figures/*.svg")) == sorted(NAMES)


def test_an_accuracy_leads_to_the_mistakes_of_its_own_runs(tmp_path):
    by_data = {d: [write_run(tmp_path, seed=s, data=d, has_texts=True) for s in (0, 1)] for d in ("aaaaaa", "bbbbbb")}
    of_first_release = write_run(tmp_path, "roberta", data="aaaaaa")
    page = write_report(build([*by_data["aaaaaa"], *by_data["bbbbbb"], of_first_release]), tmp_path / "report", "")
    for data, runs in by_data.items():
        (links,) = filter(None, followed(page, f"runs-small-{data}"))
        for split, (_, entries) in zip(("dev", "test"), links, strict=True):
            first, second = ({p.id for p in run.predictions(split) if not p.correct} for run in runs)
            ids = [row["candidate 1"].removeprefix(f"{split} ").removesuffix(", one") for (row,) in entries]
            assert sorted(ids) == sorted(first | second) and set(ids[: len(first & second)]) == first & second
            assert entries[0][0]["The model chose"].endswith("(2 seeds)")
            assert entries[-1][0]["The model chose"].count("(1 seed)") == 2


def test_a_trained_run_holds_the_stories_that_table3_leads_to(train, tmp_path):
    run = train()
    page = write_report(build([run], ["table3"]), tmp_path / "report", "")
    ((accuracy, entries), _), *_ = filter(None, followed(page, "table3"))
    assert float(accuracy.strip(" †")) == pytest.approx(
        100 * (1 - len(entries) / len(run.predictions("dev"))), abs=0.01
    )
    assert list(entries[0][0]) == [
        "about",
        "obs1",
        "obs2",
        "candidate 1",
        "candidate 2",
        "The model chose",
        "Right answer",
    ]


def test_a_verdict_does_not_depend_on_the_exhibits_asked_for(every_sweep):
    assert build(every_sweep, ["figure6"])[0].verdicts == build(every_sweep)[NAMES.index("figure6")].verdicts


def test_other_heads_losses_and_settings_get_their_own_rows(tmp_path):
    runs = [write_run(tmp_path, **job) for job in ({"lr": 0.1}, {"lr": 0.2}, {"head": "mine", "loss": "my_loss"})]
    labels = {"IMSL (optimizer.lr=0.1)", "IMSL (optimizer.lr=0.2)", "IMSL, mine, my_loss"}
    assert labels <= set(by_row(build(runs, ["table3"])[0].tables[0]))
    assert set(by_row(build(runs)[-1].tables[0])) == labels


def test_runs_on_other_data_get_their_own_exhibit_and_no_shared_claim(tmp_path):
    exhibits = build([write_run(tmp_path, data="aaaaaaaa"), write_run(tmp_path, "l2r2", data="bbbbbbbb")], ["table3"])
    assert [exhibit.name for exhibit in exhibits] == ["table3-small-aaaaaa", "table3-small-bbbbbb"]
    assert {found.outcome for exhibit in exhibits for found in exhibit.verdicts} == {"not tested"}


@pytest.mark.parametrize(("skill", "outcome"), [(0.2, "supported"), (1.0, "undecided"), (2.0, "contradicted")])
def test_the_verdict_follows_the_runs(tmp_path, skill, outcome):
    runs = [write_run(tmp_path, seed=s) for s in SEEDS] + [
        write_run(tmp_path, "l2r2", seed=s, skill=skill) for s in SEEDS
    ]
    assert verdict(runs, "table3", "l2r2").headline == f"{outcome}, for the stand-in"


def test_a_true_reproduction_is_not_called_a_stand_in(tmp_path):
    runs = [write_run(tmp_path, head=head, scale="paper", stand_ins=(), dev=800) for head in ("bilstm", "linear")]
    found = verdict(runs, "figure6", "bilstm")
    assert found.headline == "direction undecided, size smaller than stated, with departures from the paper"
    assert "seed variance is not covered" in found.evidence


@pytest.mark.parametrize(
    ("rival", "exhibit", "claim"),
    [
        ({"system": "l2r2", "backbone": "another"}, "table3", "l2r2"),
        ({"system": "l2r2", "fraction": 0.5}, "table3", "l2r2"),
        ({"system": "l2r2", "status": "failed"}, "table3", "l2r2"),
        ({"head": "linear", "lr": 0.5}, "figure6", "bilstm"),
        ({"gamma": 1}, "figure7", "focal"),
    ],
)
def test_a_claim_needs_comparable_runs(tmp_path, rival, exhibit, claim):
    assert verdict([write_run(tmp_path), write_run(tmp_path, **rival)], exhibit, claim).outcome == "not tested"


def test_figure_7_ranks_no_alpha_that_cancelled_out(tmp_path):
    runs = [
        write_run(tmp_path, gamma=gamma, alpha=alpha, skill=gamma - alpha) for gamma in (1, 2) for alpha in (0.45, 0.55)
    ]
    on_pairs = [replace(run, config={**run.config, "stories": {"max_rows": 1}}) for run in runs]
    [exhibit] = build(on_pairs, ["figure7"])
    assert "α=0.45" not in exhibit.summary.answer
    assert "where α cancels out" in exhibit.notes[0]


def test_the_best_is_chosen_on_dev(tmp_path):
    on_dev, on_test = {"skill": 2, "test_skill": 0}, {"skill": 0, "test_skill": 2}
    rivals = [write_run(tmp_path, "l2r2", lr=0.1, **on_dev), write_run(tmp_path, "l2r2", lr=0.2, **on_test)]
    found = verdict([write_run(tmp_path), *rivals], "table3", "l2r2")
    assert found.deciding.description == "Test accuracy of IMSL minus that of L2R2, ListNet (optimizer.lr=0.1)"
    [exhibit] = build([write_run(tmp_path, gamma=1, **on_test), write_run(tmp_path, gamma=3, **on_dev)], ["figure7"])
    assert exhibit.notes[0].startswith("Best on dev: γ=3, α=0.55.")


@pytest.mark.parametrize("no_test", [{"test": 0}, {"test_labels": False}])
def test_without_test_labels_dev_is_used(tmp_path, no_test):
    runs = [write_run(tmp_path / "runs", system, **no_test) for system in ("imsl", "l2r2")]
    assert verdict(runs, "table3", "l2r2").deciding.description.startswith("Dev accuracy")
    publish(build(runs, NAMES), tmp_path, "IMSL")
    assert len(list(tmp_path.glob("figures/*.png"))) == len(NAMES)


def test_a_curve_joins_only_runs_that_differ_in_the_share(tmp_path):
    runs = [write_run(tmp_path, fraction=0.01, lr=0.1), write_run(tmp_path, fraction=0.1, lr=0.2)]
    rows = by_row(build(runs, ["figure5"])[0].tables[0])
    assert list(rows) == ["1%: IMSL (optimizer.lr=0.1)", "10%: IMSL (optimizer.lr=0.2)"]


def test_an_ablation_has_rows_only_for_what_was_run(tmp_path):
    runs = [write_run(tmp_path), write_run(tmp_path, loss="hinge")]
    (exhibit,) = (found for found in build(runs) if found.name == "ablation")
    assert list(by_row(exhibit.tables[0])) == ["BiLSTM + joint softmax focal", "BiLSTM + hinge"]
    assert exhibit.notes[0].startswith("These have no runs: BiLSTM + cross-entropy;")


def test_the_summary_names_the_best_and_quotes_the_paper_as_the_paper(tmp_path):
    skills = {"imsl": 0.5, "mhka": 3.0}
    runs = [write_run(tmp_path, system, skill=skill, seed=s) for system, skill in skills.items() for s in SEEDS]
    summary = build(runs, ["table3"])[0].summary
    ours = np.mean([accuracy(run.predictions("test")) for run in runs[:5]])
    assert re.fullmatch(rf"MHKA has the highest test accuracy, .*, is clear. IMSL gets {ours:.1%}.", summary.answer)
    ((claim, finding),) = summary.points
    assert claim == "The paper claims: “IMSL is more accurate than MHKA.”"
    assert finding.startswith("These stand-in runs contradict it") and finding.endswith("points against it.")


def test_keys_that_change_no_result_split_no_curve_and_stop_no_claim(tmp_path):
    whole = write_run(tmp_path, gamma=2.0)
    whole = replace(whole, config={**whole.config, "checkpoint": {"keep": False}, "execution": "padded"})
    runs = [whole, write_run(tmp_path, gamma=2, fraction=0.1), write_run(tmp_path, head="linear")]
    rows = by_row(build(runs, ["figure5"])[0].tables[0])
    assert [rows[f"{share}: IMSL"]["Seeds"] for share in ("10%", "100%")] == ["1", "1"]
    assert verdict(runs, "figure6", "bilstm").outcome != "not tested"


def test_flips_are_counted(every_sweep):
    rows = by_row(build(every_sweep, ["figure6"])[0].tables[0])
    assert rows["set attention"]["Dev flips"].mean == 0 < rows["BiLSTM"]["Dev flips"].mean


@pytest.mark.parametrize("status", ["failed", "unfinished"])
def test_a_sweep_with_no_finished_run_still_has_a_report(tmp_path, capsys, status):
    write_every_sweep(tmp_path / "runs", seeds=(0,), status=status)
    publish(build(find_runs(tmp_path / "runs")), tmp_path, "IMSL")
    assert f"1 {status}" in capsys.readouterr().out


def test_unknown_and_empty_exhibits_are_refused(tmp_path):
    with pytest.raises(InputError, match="Choose one of: table3"):
        build([], ["table4"])
    with pytest.raises(InputError, match="experiment=figure7"):
        build([write_run(tmp_path, "gpt")], ["figure7"])


def test_the_dashboard_groups_seeds_and_names_what_the_summary_run_logs(every_sweep, tmp_path):
    text = write_spec(build_workspace(dashboard.sections(), project="imsl"), tmp_path / "view.json").read_text("utf-8")
    view = json.loads(text)["section"]
    assert view["runSets"][0]["grouping"] == [{"section": "config", "name": "variant.value"}]
    panels = [panel["config"] for section in view["panelBankConfig"]["sections"] for panel in section["panels"]]
    axes = [column["accessor"] for panel in panels for column in panel.get("columns", ())]
    assert axes[:2] == ["config:loss_gamma.value", "config:loss_alpha.value"]
    logged = {f"figures/{exhibit.stem(figure)}" for exhibit in build(every_sweep) for figure in exhibit.figures}
    shown = {key for panel in panels for key in panel.get("mediaKeys", ())}
    assert "figures/figure5" in shown <= logged


def test_a_report_loads_no_model_code():
    code = (
        "import sys, imsl.abductive.exhibits, imsl.report.publish;"
        "print([name for name in ('torch', 'lightning', 'transformers', 'wandb') if name in sys.modules])"
    )
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout == "[]\n"


def with_config(run, **changes):
    config = yaml.safe_load((run.path / "config.yaml").read_text())
    (run.path / "config.yaml").write_text(yaml.safe_dump(config | changes))
    return Run.open(run.path)


def test_a_verdict_names_each_setting_that_is_not_the_paper_s(tmp_path):
    options = {"scale": "paper", "stand_ins": (), "backbone": "FacebookAI/roberta-large"}
    stopped = with_config(write_run(tmp_path, "l2r2", lr=5e-6, skill=0.3, **options), trainer={"max_steps": 2})
    [exhibit] = build([write_run(tmp_path, lr=1e-5, **options), stopped], ["table3"])
    assert exhibit.verdicts[0].headline == "supported, with departures from the paper"
    named = ("IMSL has optimizer.lr=1e-05 (paper: 1e-06).", "L2R2, ListNet has trainer.max_steps=2 (paper: -1).")
    assert exhibit.departures[:2] == named
    publish([exhibit], tmp_path / "report", "Report")
    for file in ("index.html", "report.md", "tables/table3-verdicts.csv"):
        assert "steps=2 (paper: -1)" in (tmp_path / "report" / file).read_text()


@pytest.mark.parametrize(("ours", "theirs", "outcome"), [(0.0, 0.0, "withheld"), (1.0, 0.0, "supported")])
def test_there_is_no_verdict_where_both_models_are_at_chance(tmp_path, ours, theirs, outcome):
    runs = [write_run(tmp_path, skill=ours), write_run(tmp_path, "roberta", skill=theirs)]
    found = verdict(runs, "table3", "roberta")
    # These test examples happen to be hard, so that a model without skill gets only 42.5% of them right.
    assert found.outcome == outcome and "Below chance: RoBERTa." in found.evidence


def test_tied_cells_of_figure_7_are_a_tie_and_none_is_framed(tmp_path):
    def frames(exhibit):
        exhibit.figures[0].draw(canvas := Figure())
        return len(canvas.axes[0].patches)

    runs = [
        write_run(tmp_path, gamma=gamma, alpha=alpha, skill=99) for gamma in (1, 2, 3) for alpha in (0.45, 0.5, 0.55)
    ]
    [tied] = build(runs, ["figure7"])
    assert tied.notes[0].startswith("No cell is best on dev: 9 tie") and frames(tied) == 0
    [decided] = build([runs[0], write_run(tmp_path / "other", gamma=3, skill=0.5)], ["figure7"])
    assert decided.notes[0].startswith("Best on dev: γ=1, α=0.45") and frames(decided) == 1


@pytest.mark.parametrize("experiment", ["table3", "figure5", "figure6", "figure7"])
def test_every_system_can_run_on_its_own_paper_s_recipe(experiment):
    composer = Composer(Invocation(), "train", lambda: False)
    narrowed = ["loss.gamma=2"] if experiment == "figure7" else ["data.fraction=1.0"]
    jobs = Experiment.load(experiment).jobs(composer, ["scale=paper", "recipe=published", "seed=0", *narrowed])
    recipes = {"imsl": "paper", "l2r2": "l2r2", "mhka": "mhka", "majority": "fast"}
    assert all(job.config["recipe"] == recipes.get(job.config["system"], "art_baseline") for job in jobs)
    for job in jobs:
        assert departures_of(Variant("id", (Run(Path(), job.config, {}, {}),)), ["loss.alpha"]) == []


def test_the_cells_of_figure_7_share_one_departure(every_sweep):
    [exhibit] = build(every_sweep, ["figure7"])
    assert sum("optimizer.lr=" in sentence for sentence in exhibit.departures) == 1


def test_a_key_that_the_paper_s_job_does_not_read_has_no_value_there():
    overrides = ["scale=paper", "recipe=published", "tuning.method=top"]
    config = Composer(Invocation(), "train", lambda: False).config(overrides)
    expected = "IMSL has tuning.layers=6 (paper: null), tuning.method=top (paper: full)."
    assert departures_of(Variant("id", (Run(Path(), config, {}, {}),))) == [expected]


def test_a_changed_head_is_a_departure():
    overrides = ["system=mhka", "scale=paper", "recipe=published", "head.steps=1"]
    config = Composer(Invocation(), "train", lambda: False).config(overrides)
    assert departures_of(Variant("id", (Run(Path(), config, {}, {}),))) == ["MHKA has head.steps=1 (paper: 4)."]


def test_l2r2_has_its_authors_settings():
    config = Composer(Invocation(), "train", lambda: False).config(["system=l2r2", "scale=paper"])
    wanted = {"lr": 5e-6, "weight_decay": 0, "warmup": 0, "schedule": "constant"}
    assert wanted.items() <= config["optimizer"].items() and config["trainer"]["max_epochs"] == 10


def test_the_rows_of_one_story_are_one_cluster_under_every_condition(imsl, train, tmp_path):
    run = train(f"data.path={write_art(tmp_path / 'art', held_out=True)}")
    assert imsl("probe", f"model={run.path}", "conditions=[remove_both]", "logger=csv", f"output={tmp_path / 'p'}") == 0
    majority = train("system=majority", f"data.path={tmp_path / 'art'}")
    for found, name in [(run, "dev"), (majority, "dev"), (find_runs(tmp_path / "p")[0], "dev.remove_both")]:
        rain, again, cake, _ = settings([found])[0].variants[0].sample(name, accuracy).clusters
        assert rain == again != cake


@pytest.mark.parametrize(("data", "is_noted"), [("art", False), ("stories", True)])
def test_a_report_says_when_runs_do_not_record_their_stories(tmp_path, data, is_noted):
    run = write_run(tmp_path)
    [table] = build([replace(run, config={**run.config, "data": {"name": data, "fraction": 1.0}})], ["table3"])
    assert any("do not record the story of each row" in note for note in table.notes) == is_noted


def with_answers_of(source, run):
    shutil.copytree(source.path / "predictions", run.path / "predictions", dirs_exist_ok=True)
    return Run.open(run.path)


def test_rows_that_are_one_model_count_once_and_their_lead_is_judged(tmp_path):
    first = write_run(tmp_path, "gpt", skill=2)
    copies = [with_answers_of(first, write_run(tmp_path, system)) for system in ("bert", "roberta")]
    [exhibit] = build([first, *copies, write_run(tmp_path, skill=0.2)], ["table3"])
    alike = (
        "GPT, BERT and RoBERTa start from tiny-encoder and give the same answer to every test example, "
        "so they count as one result."
    )
    assert alike in exhibit.notes
    assert re.search(rf"{alike} Their lead over IMSL, .*, is clear\.", exhibit.summary.answer)


def test_rows_that_tie_with_other_answers_are_not_called_one_model(tmp_path):
    first = write_run(tmp_path, "gpt", skill=2)
    second = write_run(tmp_path, "bert")
    predictions = first.predictions("test")
    exchanged = next(p for p in predictions if p.correct), next(p for p in predictions if not p.correct)
    turned = [replace(p, prediction=1 - p.prediction) if p in exchanged else p for p in predictions]
    write_predictions(second.path, "test", turned)
    answer = build([first, second, write_run(tmp_path, skill=0.2)], ["table3"])[0].summary.answer
    assert "2 share it: GPT and BERT. Their lead over IMSL" in answer


@pytest.mark.parametrize(("method", "trains_all"), [("full", True), ("top", False)])
def test_all_weights_are_said_to_be_trained_only_if_they_were(tmp_path, method, trains_all):
    mhka = with_config(write_run(tmp_path, "mhka"), tuning={"method": method})
    departures = " ".join(verdict([write_run(tmp_path), mhka], "table3", "mhka").claim.departures)
    assert ("We train all weights" in departures) == trains_all
    assert "MHKA's code trains only the backbone." in departures and "“batch size is fixed at 1”" in departures


def test_every_key_that_a_departure_depends_on_exists():
    composer = Composer(Invocation(), "train", lambda: False)
    config = flatten(composer.config(["system=bart", "data=flute"]))
    for entry in chain(*read_published("departures.yaml").values()):
        assert {*entry.get("when", ()), *entry.get("unless", ())} <= set(config)


def test_majority_has_no_backbone_although_its_sweep_names_one(tmp_path):
    majority = with_config(write_run(tmp_path, "majority"), backbone={"name": "of-the-sweep"})
    majority = replace(majority, record={**majority.record, "execution": None})
    [exhibit] = build([majority, write_run(tmp_path)], ["table3"])
    assert by_row(exhibit.tables[0])["Majority"]["Backbone"] is None and "of-the-sweep" not in exhibit.setting


def test_latex_names_the_usual_backbone_in_the_caption_of_one_table(tmp_path):
    long_name = "sentence-transformers/all-MiniLM-L6-v2"
    runs = [write_run(tmp_path, system, backbone=long_name, dev=20, test=20) for system in ("imsl", "bert", "mhka")]
    [alone] = build(runs, ["table3"])
    assert table_file(alone.tables[0], alone).count(long_name) == 1
    [mixed] = build([*runs, write_run(tmp_path, "gpt", backbone="small-gpt", dev=20, test=20)], ["table3"])
    source = table_file(mixed.tables[0], mixed)
    assert f"Backbone: {long_name}, but small-gpt for GPT." in source and "& Backbone" not in source


def test_a_lone_cell_is_not_the_best_of_many_and_all_the_data_is_not_little(tmp_path):
    figure5, figure7 = build([write_run(tmp_path)], ["figure5", "figure7"])
    assert figure5.summary.question == "Which system is the most accurate with all of the training stories?"
    assert not any("biased upward" in note for note in figure7.notes)
