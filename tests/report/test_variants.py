import shutil
from dataclasses import replace

import pytest

from imsl.data.metrics import accuracy
from imsl.data.runs import find_runs
from imsl.errors import InputError
from imsl.report.catalogue import Catalogue
from imsl.report.caveats import caveats
from imsl.report.variants import distinguish, settings
from tests.report.synthetic import write_run


def test_other_data_and_other_scales_are_kept_apart(tmp_path):
    runs = [write_run(tmp_path), write_run(tmp_path, seed=1, data="other"), write_run(tmp_path, seed=2, scale="demo")]
    assert [[len(variant.runs) for variant in setting.variants] for setting in settings(runs)] == [[1], [1], [1]]


def test_failed_and_unfinished_runs_join_their_variant_but_not_its_mean(tmp_path):
    for seed, status in enumerate(["unfinished", "finished", "failed", "finished"]):
        write_run(tmp_path, seed=seed, status=status)
    [setting] = settings(find_runs(tmp_path))
    [variant] = setting.variants
    assert variant.seeds_text == "2 (1 failed, 1 unfinished)"
    assert variant.sample("dev", accuracy).seeds == (1, 3)
    assert any("seed2, failed (out of memory)" in note for note in caveats([variant]))


def test_a_copied_folder_is_not_another_seed(tmp_path):
    shutil.copytree(write_run(tmp_path).path, tmp_path / "copy")
    [setting] = settings(find_runs(tmp_path))
    assert setting.variants[0].seeds_text == "1"


def test_variants_are_named_by_as_few_keys_as_tell_them_apart(tmp_path):
    [setting] = settings([write_run(tmp_path, backbone="a", lr=0.1), write_run(tmp_path, backbone="b", lr=0.2)])
    assert sorted(distinguish(setting.variants)) == ["backbone.name=a", "backbone.name=b"]
    assert sorted(distinguish(setting.variants, ignored=["backbone.name"])) == ["optimizer.lr=0.1", "optimizer.lr=0.2"]


def test_a_variant_s_name_has_its_values_as_they_are_typed(tmp_path):
    values = (None, False, ["remove", "shuffle"])
    runs = [write_run(tmp_path, lr=number) for number in range(3)]
    [setting] = settings(
        replace(run, config=run.config | {"a": value}) for run, value in zip(runs, values, strict=True)
    )
    assert sorted(distinguish(setting.variants)) == ["a=[remove,shuffle]", "a=false", "a=null"]


@pytest.mark.parametrize(
    ("keep", "message"),
    [(lambda text: text[:-20], "dev.jsonl is damaged"), (lambda text: text.split("\n", 1)[1], "different examples")],
)
def test_damaged_predictions_are_named(tmp_path, keep, message):
    runs = [write_run(tmp_path, seed=seed) for seed in (0, 1)]
    file = runs[1].path / "predictions" / "dev.jsonl"
    file.write_text(keep(file.read_text()))
    with pytest.raises(InputError, match=message):
        settings(runs)[0].variants[0].sample("dev", accuracy)


def test_how_a_variant_was_scored_names_it_last_and_only_if_that_was_chosen(tmp_path):
    plain = write_run(tmp_path)
    plain = replace(plain, config=plain.config | {"conditions": None})
    probed = replace(plain, config=plain.config | {"conditions": ["swap_1"]}, record={**plain.record, "variant": "b"})
    assert sorted(distinguish(settings([plain, probed])[0].variants)) == ["", "conditions=[swap_1]"]
    faster = replace(probed, config=probed.config | {"optimizer": {"lr": 0.1}})
    assert sorted(distinguish(settings([plain, faster])[0].variants)) == ["optimizer.lr=0.1", "optimizer.lr=1e-05"]


def test_the_table_of_all_metrics_has_plain_titles(tmp_path):
    run = replace(write_run(tmp_path), metrics={"dev/flip_rate": 0.1, "dev/place_2_rate": 0.5, "dev/mine": 0.2})
    [exhibit] = Catalogue().draw([run])
    titles = [column.full_title for column in exhibit.tables[0].columns[2:]]
    assert titles == ["dev, Share of flipped answers", "dev, Share of answers in place 2", "dev, mine"]
