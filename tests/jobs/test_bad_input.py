import subprocess
import sys

import pytest
import yaml

from tests.art_files import ROWS, write_art

FIRST = ROWS[0][0]


@pytest.fixture
def refusal(imsl, quick, tmp_path, capsys):
    def run(*overrides):
        settings = quick(f"output={tmp_path / 'runs'}", *overrides)
        capsys.readouterr()
        assert imsl("train", *settings) == 2
        assert not (tmp_path / "runs").exists()
        message = capsys.readouterr().err
        assert len(message.splitlines()) <= 3
        return message

    return run


@pytest.mark.parametrize(
    ("overrides", "expected"),
    [
        (["loss.gama=2"], "Did you mean loss.gamma?"),
        (["loss=focal"], "Choose one of: approx_ndcg"),
        (["+loss.beta=1"], "beta"),
        (["loss.gamma=-1"], "loss.gamma=-1 is out of range"),
        (["loss.gamma=1,2"], "Add -m"),
        (["gamma"], "key=value"),
        (["trainer.max_epoch=1"], "trainer.max_epoch is not an argument"),
        (["trainer.devices=999"], "trainer.devices=999 is too many"),
        (["trainer.devices=0"], "trainer.devices=0 is out of range"),
        (["trainer.accelerator=gpu", "trainer.devices=99"], "needs 99 GPU(s)"),
        (["data.path=no/such (földer)"], "no/such (földer) does not exist"),
        (["data.fraction=10"], "data.fraction=10 is out of range"),
        (["backbone.max_length=9999"], "backbone.max_length=9999"),
        (["backbone.name=/no/such/model"], "/no/such/model cannot be loaded"),
        (["execution=quick"], "auto, packed, padded"),
        (["evaluate=[final]"], "dev, test"),
        (["logger=wandb", "logger.mode=online"], "wandb login"),
        (["trainer.num_nodes=2"], "start imsl with torchrun"),
        (["hydra.run.dir=here"], "hydra.run.dir has no effect"),
        (["perturbation=remove"], "must name a field"),
    ],
)
def test_a_bad_setting(refusal, overrides, expected):
    assert expected in refusal(*overrides)


@pytest.mark.parametrize(
    ("rows", "file", "content", "expected"),
    [
        (ROWS, "dev.jsonl", None, "dev.jsonl"),
        (ROWS, "train-labels.lst", None, "train-labels.lst is missing"),
        (ROWS, "dev-labels.lst", "1\n2\n", "has 2 labels for 4 rows"),
        (ROWS, "train-labels.lst", "1\n2\n3\n1\n", "line 3: the label '3' in train-labels.lst"),
        (ROWS, "train-labels.lst", "1\n0\n1\n1\n", "line 2: the label '0' in train-labels.lst"),
        (ROWS, "test.jsonl", "{broken\n", "test.jsonl, line 1"),
        ([*ROWS, (FIRST | {"hyp2": " "}, 1)], "unread", "", "train.jsonl, line 5: hyp2 is empty"),
    ],
)
def test_a_bad_file(refusal, tmp_path, rows, file, content, expected):
    folder = write_art(tmp_path / "art", rows)
    (folder / file).unlink() if content is None else (folder / file).write_text(content)
    assert expected in refusal(f"data.path={folder}")


def test_a_path_reaches_the_config_as_it_is(imsl, tmp_path, capsys):
    folder = tmp_path / "a,b ${oc.env:HOME} it's (ü)\\"
    folder.mkdir()
    assert imsl("train", "--cfg", "job", "scale=demo", f"data.path={folder}") == 0
    assert yaml.safe_load(capsys.readouterr().out)["data"]["path"] == str(folder)


def test_help_and_a_mistyped_key_import_nothing_slow():
    script = "import sys; from imsl.cli.main import main; print(main(['train', 'sed=1']), 'torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).split() == ["2", "False"]
