"""What is typed is what runs."""

import json
import math
import re
from contextlib import contextmanager
from pathlib import Path
from unittest.mock import Mock, patch

import pytest
from hydra._internal.core_plugins.basic_launcher import BasicLauncher
from hydra.core.plugins import Plugins
from pydantic import BaseModel

from context_probe.stages.adapters import add_adapters
from imsl.config.types import Section, is_under
from imsl.data.files import shipped, write_text
from imsl.data.runs import find_runs, flatten, write_config
from imsl.jobs.compose import Composer, Invocation
from imsl.jobs.evaluating import evaluate
from imsl.jobs.key_use import NEVER_REFUSED, KeyUse
from imsl.jobs.overrides import merged
from imsl.models.losses.hinge import HingeLoss
from imsl.models.source import BackboneSource
from imsl.systems.base import build_system
from imsl.systems.model import ModelSystem
from imsl.training.trainer import build_trainer
from tests.systems import first_batch, job_of

MODELS = {
    **dict.fromkeys(["imsl", "roberta", "bert", "l2r2", "mhka"], "bert"),
    **dict.fromkeys(["bart", "bart_iekg", "pier"], "bart"),
    **dict.fromkeys(["bart_mnli", "bart_mnli_iekg", "probe"], "bart-mnli"),
    **dict.fromkeys(["mistral", "mistral_ft", "mistral_likelihood", "mistral_lora"], "mistral"),
    "gpt": "gpt2",
    "majority": None,
    **dict.fromkeys(["classifier", "multiple_choice", "ranker", "phrase"], "bert"),
    **dict.fromkeys(["likelihood", "generator"], "llama"),
    **dict.fromkeys(["predictor", "server", "server_likelihood"]),
}
VARIATIONS = [
    ("imsl", "roberta-nli", ["tuning.method=top"]),
    ("imsl", "bert", ["tuning.method=lora", "batch.tokens=256", "callbacks=lr_monitor"]),
    ("imsl", "bert", ["tuning.method=head"]),
    ("bart_mnli", "bert-nli", []),
    ("pier", "bart", ["pier.use_fusion=true"]),
    ("probe", "bert-nli", ["data=art"]),
    ("likelihood", "llama", ["data=impli"]),
    ("server", None, ["data=impli"]),
    ("predictor", None, ["data=art", f"predictor._target_={__name__}.equal_scores"]),
]
# These name a job's choices, in its folder and in reports. The last two only hand their values to other keys.
LABELS = {"system", "study", "scale", "recipe", "backbone.published", "model", "pier.data"}
# Some systems look these up and then have no use for them, such as a rate for a group without weights.
READ_IN_VAIN = {"tuning.dropout", "optimizer.lr", "optimizer.head_lr", "backbone.pooling", "data.fraction"}


def constant(pairs):
    return [0.5] * len(pairs)


def equal_scores(questions):
    return [[0] * len(candidates) for _, _, candidates in questions]


@contextmanager
def recording(config):
    """The keys that are read. Making a component reads its arguments, but copying a whole config reads nothing."""
    names, read = {}, set()

    def name_sections(section, prefix):
        names[id(section)] = prefix
        for key, value in section:
            for inner, node in value.items() if isinstance(value, dict) else [(None, value)]:
                if isinstance(node, Section):
                    name_sections(node, f"{prefix}{key}.{inner}." if inner else f"{prefix}{key}.")

    def get(section, key):
        value = object.__getattribute__(section, key)
        if (prefix := names.get(id(section))) is not None:
            if key in ("create", "to_dict") and prefix and prefix != "backbone.":
                passed_over = section.not_arguments if key == "create" else ()
                read.update(prefix + name for name in section.model_dump(by_alias=True) if name not in passed_over)
            elif key in type(section).model_fields and not isinstance(value, Section):
                read.add(prefix + ("_target_" if key == "target" else key))
        return value

    name_sections(config, "")
    with patch.object(BaseModel, "__getattribute__", get):
        yield read


def build_everything(task, folder):
    task.extra_files()
    if not isinstance(task, ModelSystem):
        echo = {"tokens": ["a", "b"], "token_logprobs": [None, -1]}
        body = json.dumps({"choices": [{"message": {"content": "A"}, "logprobs": echo}]}).encode()
        response = Mock(status_code=200, is_redirect=False, headers={}, content=body)
        with patch("requests.Session.post", return_value=response):
            evaluate(task)
        return
    task.earlier_stage()
    with patch("context_probe.stages.chain.SavedModel.open"), patch("context_probe.stages.chain.restore") as restore:
        restore.return_value[1].backbone.model = stage_model(task)
        module = task.create_module()
    module.score(first_batch(task, split=next(iter(task.data.evaluation))))
    task.datamodule.predict_dataloader()
    if task.trains:
        _ = task.config.checkpoint.select, task.config.data_map.points  # as the worker does, to choose its callbacks
        module.trainer = trainer = build_trainer(module, folder)
        task.datamodule.plan()
        with patch.object(type(trainer), "estimated_stepping_batches", 10):
            scheduler = module.configure_optimizers()["lr_scheduler"]["scheduler"]
        scheduler.lr_lambdas[0](9)


def stage_model(task):
    """What a stage would leave, without training it."""
    if not task.config.stage_path:
        return None
    model = task.source.load()
    return add_adapters(model, 16, fusion=False) if task.config.system == "pier" else model


def test_the_table_below_has_every_system():
    assert set(MODELS) == {file.stem for file in shipped("conf").glob("system/*.yaml")}


@pytest.mark.parametrize(("system", "kind", "more"), [*((s, kind, []) for s, kind in MODELS.items()), *VARIATIONS])
def test_every_key_is_read_by_what_is_built_or_refused(tiny_model, tmp_path, system, kind, more):
    passages = tmp_path / "passages.csv"
    passages.write_text("context,question,answer\nIt was 1932.,When?,1932\nIt was 1961.,In which year?,1961\n")
    own = {
        "generator": ["model=any", "data=questions", f"data.path={passages}"],
        "mhka": [f"knowledge.generator={tiny_model('t5')}", "knowledge.relations=[xWant]", "stories.max_stories=4"],
        "pier": [f"pier.definition_encoder={tiny_model('bert')}"],
        "probe": ["model=any"],
        "server": ["model=any", "server.url=http://127.0.0.1:9/v1", "limit=2"],
        "server_likelihood": ["model=any", "server.url=http://127.0.0.1:9/v1", "limit=2"],
        "predictor": [f"predictor._target_={__name__}.constant"],
    }
    model = [f"backbone.name={tiny_model(kind)}"] if kind else []
    overrides = merged(
        [f"system={system}", "scale=demo", "logger=csv", "dry_run=true"], model, own.get(system, []), more
    )
    use = KeyUse.of(build_system(config := job_of(overrides).config))
    task = build_system(config)
    with recording(task.config) as read:
        if isinstance(task, ModelSystem):
            task.source = BackboneSource(task.config)
        if system == "mhka":
            task.settings = task.generator.settings = task.config.knowledge
            read.add("knowledge.generator")  # when the task was made
        build_everything(task, tmp_path)
    typeable = flatten(Composer(Invocation(), "train", lambda: False).config(overrides))
    keys = [key for key, value in typeable.items() if not is_under(key, LABELS | NEVER_REFUSED) and value is not None]
    assert len(keys) > 15
    keys = [key for key in keys if key == "backbone.name" or not key.endswith((".name", "._target_"))]
    assert [key for key in keys if not (is_under(key, read) or use.reason(key))] == []
    # Nothing is trained there, and an option that is not listed has one order.
    in_vain = {"tuning.method", "stories.unit", "prompt.rotate"} if config.only_evaluates else set()
    in_vain |= {"stories.unit"} if system == "majority" else set()  # which counts the labels of the rows
    in_vain |= {"prompt.separator"} if system == "generator" else set()  # which writes its own answer's first space
    in_vain |= {"rule"} if config.study == "texts" else set()  # whose classes are not merged
    assert {key for key in keys if is_under(key, read) and use.reason(key)} <= READ_IN_VAIN | in_vain


@pytest.fixture
def plugins(tmp_path, monkeypatch):
    (tmp_path / "conf/loss").mkdir(parents=True)
    (tmp_path / "conf/loss/mine.yaml").write_text(f"_target_: {__name__}.OwnLoss\ndrop_path: 0.0\nsoft_labels: false\n")
    return f"--config-dir={tmp_path / 'conf'}"


class OwnLoss(HingeLoss):
    def __init__(self, drop_path, soft_labels):
        super().__init__()
        assert isinstance(drop_path, float) and isinstance(soft_labels, bool)


@pytest.mark.parametrize(
    ("overrides", "message"),
    [
        (["system=bart", "loss=mine"], "(?s)loss has no effect on system=bart.*The keys that apply: .*perturbation"),
        (["system=bart", "head=linear"], "head has no effect"),
        (["tuning.rank=4"], "(?s)it needs tuning.method=lora.*apply in tuning: tuning.method\\."),
        (["system=majority", "optimizer.lr=0.1"], "it has no model"),
        (["system=l2r2", "batch.tokens=99"], "Add batch.size=null"),
        (["nli.weight=0.5"], "does not start from an NLI head"),
        (["system=bart", "tuning.method=head", "optimizer.lr=0.1"], "those at optimizer.head_lr"),
        (["+backbone.layers=2"], "it has no such key"),
        (["system=bart", "+stories.max_rows=1"], "these examples have no candidates"),
        (["revisions=[no/model@abc]"], "no/model@abc has no effect"),
        (["+experiment=table3"], "imsl reproduce experiment="),
        (["system=bart", "perturbation=[none,remove]"], "name one file of this group"),
        (["-m", "system=bart,majority", "loss=mine"], "loss has no effect"),
        (["checkpoint.select=best", "evaluate=[test]"], "needs a validation split"),
        (["system=bart", "checkpoint.select=best", "data.validation_share=0"], "needs a validation split"),
    ],
)
def test_a_key_that_no_job_reads_is_refused(imsl, quick, plugins, tmp_path, capsys, overrides, message):
    assert imsl("train", plugins, *quick(*overrides, f"output={tmp_path / 'runs'}")) == 2
    assert re.search(message, capsys.readouterr().err) and not (tmp_path / "runs").exists()


@pytest.mark.parametrize(
    "overrides",
    [
        ["system=majority", "backbone.cuda_graph=false", "trainer.devices=2", "execution=padded"],
        ["+rate=0.1", "optimizer.lr=${rate}"],
        ["-m", "system=bart,imsl", "loss=mine"],
    ],
)
def test_keys_for_other_hardware_other_keys_or_other_jobs_are_not_refused(imsl, quick, plugins, overrides):
    assert imsl("train", plugins, *quick(*overrides, "dry_run=true")) == 0


def test_a_job_is_neither_named_after_nor_repeated_for_a_key_that_only_others_read(imsl, quick, plugins, tmp_path):
    sweep = "system=bart,imsl", "loss=mine,hinge", "trainer.max_steps=1", f"output={tmp_path / 'runs'}"
    assert imsl("train", "-m", plugins, *quick(*sweep)) == 0
    (bart,) = (run for run in find_runs(tmp_path / "runs") if run.config["system"] == "bart")
    assert "loss" not in bart.config and "loss" not in bart.record["name"]
    # Nor is its stored config refused, although it holds keys such as tuning.rank.
    assert imsl("train", "--config-path", bart.path, "--config-name", "config") == 0
    assert len(find_runs(tmp_path / "runs")) == 3


@pytest.mark.parametrize(("sweep", "count"), [("loss.drop_path=0.0,0.1,0.2", 3), ("loss.soft_labels=false,true", 2)])
def test_a_plugin_s_keys_keep_their_types_and_are_swept(imsl, quick, plugins, capsys, sweep, count):
    assert imsl("train", "-m", plugins, *quick("loss=mine", sweep, "dry_run=true")) == 0
    assert f"{count} distinct jobs" in capsys.readouterr().out


def test_a_sweep_over_a_config_of_the_first_release_has_a_job_for_each_value(
    imsl, plugins, tmp_path, monkeypatch, capsys
):
    stored = Path(__file__).parents[1] / "compatibility"
    config = json.loads((stored / "jobs-0.1.0.json").read_text())["imsl"]["config"]
    config["loss"] = {"_target_": f"{__name__}.OwnLoss", "drop_path": 0.0, "soft_labels": False}
    write_config(tmp_path, config | {"output": str(tmp_path / "runs"), "dry_run": True})
    monkeypatch.chdir(stored / "format-1")
    assert imsl("train", "-m", "--config-path", tmp_path, "--config-name", "config", "loss.drop_path=0.1,0.2") == 0
    assert "2 distinct jobs" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("line", "multirun", "values"),
    [
        ("backbone.name=choice(a/b,c/d)", True, ["a/b", "c/d"]),
        ("backbone.name=a/b,c/d", True, ["a/b", "c/d"]),
        ("backbone.name=a/b,'c,d'", True, ["a/b", "c,d"]),
        ("backbone.name=a\\,b", False, ["a,b"]),
        ("backbone.name=2024_01", False, ["2024_01"]),
        ("backbone.name=my model (2)", False, ["my model (2)"]),
        ("output=runs, new", False, ["runs, new"]),
        ("output=a,b", True, ["a", "b"]),
        ("seed=range(2)", True, [0, 1]),
    ],
)
def test_hydra_s_grammar_works_beside_plain_text(line, multirun, values):
    jobs = Composer(Invocation([line], multirun), "train", lambda: False).jobs()
    assert [flatten(job.config)[line.partition("=")[0]] for job in jobs] == values


@pytest.mark.parametrize(
    ("settings", "scale"),
    [
        (["gpus_per_node=0", "partition=gpu"], "demo"),
        (["gpus_per_node=4"], "paper"),
        (["gres=gpu:a100:2"], "paper"),
        (["mem_per_gpu=10G"], "demo"),
    ],
)
def test_the_scale_follows_the_gpus_that_a_launcher_asks_for(settings, scale):
    launcher = ["hydra/launcher=submitit_slurm", *(f"hydra.launcher.{line}" for line in settings)]
    assert Composer(Invocation(launcher=launcher), "train", lambda: False).config([])["scale"] == scale


class NotingLauncher(BasicLauncher):
    def __init__(self, note):
        super().__init__()
        self.note = Path(note)

    def launch(self, job_overrides, initial_job_idx):
        self.note.write_text(str(len(job_overrides)))
        return super().launch(job_overrides, initial_job_idx)


@pytest.mark.parametrize("choice", ["+experiment=mine", "hydra/launcher=mine"])
def test_a_launcher_from_a_config_or_a_config_folder_gets_the_jobs(imsl, quick, tmp_path, monkeypatch, choice):
    monkeypatch.setattr(Plugins, "is_in_toplevel_plugins_module", lambda *_: True)
    monkeypatch.setitem(Plugins.instance().class_name_to_class, f"{__name__}.NotingLauncher", NotingLauncher)
    write_text(tmp_path / "hydra/launcher/mine.yaml", f"_target_: {__name__}.NotingLauncher\nnote: {tmp_path / 'note'}")
    write_text(tmp_path / "experiment/mine.yaml", "# @package _global_\ndefaults:\n  - override /hydra/launcher: mine")
    jobs = quick("system=majority", "seed=0,1", f"output={tmp_path / 'runs'}")
    assert imsl("train", "-m", f"--config-dir={tmp_path}", choice, *jobs) == 0
    assert (tmp_path / "note").read_text() == "2" and len(find_runs(tmp_path / "runs")) == 2


def test_a_sweep_that_a_config_holds_is_run(imsl, quick, tmp_path, capsys):
    sweep = "# @package _global_\nhydra:\n  mode: MULTIRUN\n  sweeper:\n    params:\n      loss.gamma: 1,2,3"
    write_text(tmp_path / "experiment/grid.yaml", sweep)
    assert imsl("train", f"--config-dir={tmp_path}", "+experiment=grid", *quick("dry_run=true")) == 0
    assert "3 distinct jobs" in capsys.readouterr().out
    write_text(
        tmp_path / "experiment/search.yaml", "# @package _global_\ndefaults:\n  - override /hydra/sweeper: optuna"
    )
    assert (
        imsl("train", "-m", f"--config-dir={tmp_path}", "+experiment=search", *quick("loss.gamma=interval(0,1)")) == 2
    )
    assert "would minimise validation/accuracy" in capsys.readouterr().err


def test_a_logger_config_without_a_class_is_refused(imsl, quick, tmp_path, capsys):
    write_text(tmp_path / "logger/mlflow.yaml", "group: null")
    assert imsl("train", f"--config-dir={tmp_path}", *quick("logger=mlflow")) == 2
    assert "needs a _target_" in capsys.readouterr().err


def test_a_job_that_cannot_choose_a_checkpoint_says_so(train, capsys):
    run = train("system=bart", "data.validation_share=0", "conditions=[]", "trainer.max_steps=3")
    assert "the last weights are kept" in capsys.readouterr().err
    assert run.record["training"] == {
        "steps": 3,
        "epochs": 3 / math.ceil(run.record["data"]["counts"]["train"] / 8),
        "kept_step": 3,
    }


@pytest.mark.parametrize(
    "command",
    [
        "report +colour=red",
        "audit scale=demo data=impli data.protocol=corrected",
        "preview scale=demo data.fraction=0.5",
        "knowledge scale=demo output=knowledge.jsonl optimizer.lr=0.1",
        "audit scale=demo hydra/launcher=submitit_slurm",
    ],
)
def test_other_verbs_refuse_such_keys_too(imsl, tmp_path, monkeypatch, capsys, command):
    monkeypatch.chdir(tmp_path)
    assert imsl(*command.split()) == 2
    assert "has no effect" in capsys.readouterr().err


def test_a_misspelt_system_is_not_dropped_from_an_experiment(imsl, capsys):
    assert imsl("reproduce", "experiment=table3", "scale=demo", "system=majority,robrta", "dry_run=true") == 2
    assert "has system=robrta" in capsys.readouterr().err


def test_a_probe_refuses_keys_that_its_trained_model_has_fixed(imsl, train, capsys):
    run = train("trainer.max_steps=1")
    for key in ("tuning.method=lora", "optimizer.lr=0.1", "trainer.max_epochs=2", "backbone.name=other/model"):
        assert imsl("probe", f"model={run.path}", key, "logger=csv") == 2
        assert "has no effect" in capsys.readouterr().err


@pytest.mark.parametrize("command", ["predict", "probe", "train data=stories"])
def test_the_keys_are_listed_without_the_required_ones(imsl, capsys, command):
    assert imsl(*command.split(), "scale=demo" if "train" in command else "trust_code=false", "--cfg", "job") == 0
    assert ": REQUIRED" in capsys.readouterr().out


def test_a_job_s_key_beside_the_config_of_a_sweep_leads_to_the_command_that_shows_it(imsl, capsys):
    assert imsl("reproduce", "experiment=figure6", "scale=small", "--cfg", "job") == 2
    assert "scale is not among them. To see the keys" in capsys.readouterr().err
