"""Computing each shared prefix once gives the plain path's log-likelihoods, for less work."""

import random

import pytest
import torch
from transformers import AutoConfig, AutoModelForCausalLM, AutoModelForSeq2SeqLM

from imsl.data.prefix_table import PrefixTable
from imsl.data.runs import find_runs
from imsl.data.tokens import Encoded, TokenTable
from imsl.fast.prefix_tree import PrefixTree
from imsl.fast.shared_prefixes import SharedPrefixes, can_share_prefixes
from imsl.models.backbone import Backbone
from imsl.models.batch import TEXT, Pack
from tests.systems import system_of
from tests.tables import write
from tests.tiny import ENCODER, IDS, KINDS
from tests.user_files import choice_rows

ON_GPU = [pytest.mark.cuda, pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")]
DECODER = ENCODER | {"num_key_value_heads": 2, "head_dim": 8, "initializer_range": 0.3}
MODELS = {
    "llama": DECODER,
    "gpt2": KINDS["gpt2"][2] | {"initializer_range": 0.3},
    "mistral": DECODER | {"sliding_window": 4},
    "gemma3_text": DECODER | {"sliding_window": 4, "layer_types": ["sliding_attention", "full_attention"]},
    "granite": DECODER | {"logits_scaling": 3.0, "attention_multiplier": 0.7},
    "t5": KINDS["t5"][2],
    "bart": KINDS["bart"][2],
}


def random_sequences(generator, start):
    """From so few tokens that prompts repeat, options start alike, and one prompt runs on into another's answer."""

    def tokens(most):
        return [generator.randrange(3, 6) for _ in range(generator.randint(1, most))]

    sequences = []
    for _ in range(generator.randint(1, 5)):
        prompt = (start if generator.random() < 0.8 else []) + tokens(6)
        for _ in range(generator.randint(1, 3)):
            answer = tokens(4)
            sequences.append(Encoded(prompt + answer, [0] * len(prompt) + [1] * len(answer)))
    return sequences


@pytest.mark.parametrize("device", ["cpu", pytest.param("cuda", marks=ON_GPU)])
@pytest.mark.parametrize("model_type", MODELS)
def test_any_batches_in_any_order_get_the_plain_scores(model_type, device, monkeypatch):
    monkeypatch.setattr("imsl.fast.tree_attention.CPU_BLOCK", 5)
    monkeypatch.setattr("imsl.fast.tree_attention.GPU_BLOCK", 5)
    torch.manual_seed(0)
    config = AutoConfig.for_model(model_type, **IDS, **MODELS[model_type])
    assert can_share_prefixes(config)
    auto_class = AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM
    backbone = Backbone(auto_class.from_config(config)).eval().to(device)

    generator = random.Random(0)
    packs = []
    for _ in range(12):
        sequences = random_sequences(generator, start=[7, 8, 9, 10, 11, 12])
        packs.append(Pack.of(TokenTable.of(sequences), range(len(sequences))).to(torch.device(device)))
    with torch.no_grad():
        expected = [backbone.execution.log_likelihoods(pack, 1, TEXT) for pack in packs]

    backbone.use(SharedPrefixes.of(backbone))
    for pack, plain in zip(packs, expected, strict=True):
        found = backbone.execution.log_likelihoods(pack, generator.choice([4, 13, 99]), TEXT)
        torch.testing.assert_close(found, plain, atol=1e-3, rtol=0)


@pytest.mark.parametrize("model_type", ["bloom", "mamba", "gemma2", "gpt_oss", "qwen3_next"])
def test_a_decoder_whose_tokens_meet_in_another_way_is_not_served(model_type):
    assert not can_share_prefixes(AutoConfig.for_model(model_type))


def test_rotations_that_depend_on_the_length_of_a_pass_are_not_served():
    rope = {"rope_type": "dynamic", "factor": 2.0, "rope_theta": 1e4}
    assert not can_share_prefixes(AutoConfig.for_model("llama", rope_parameters=rope))


def test_a_prefix_table_gives_back_any_rows():
    generator = random.Random(0)
    for _ in range(50):
        sequences = random_sequences(generator, start=[7, 8, 9])
        rows = generator.choices(range(len(sequences)), k=4)
        found = PrefixTable.of(sequences).select(rows)
        expected = TokenTable.of(sequences[row] for row in rows)
        for name in ("ids", "token_type_ids", "offsets"):
            assert getattr(found, name).tolist() == getattr(expected, name).tolist()


@pytest.fixture
def keys(tiny_model, tmp_path):
    def of(kind, rows=40):
        write(tmp_path / "train.jsonl", choice_rows(5, seed=1))
        write(tmp_path / "test.jsonl", choice_rows(rows))
        return [f"model={tiny_model(kind)}", "data=choices", f"data.path={tmp_path}", "logger=csv"]

    return of


def tokens_read(system, part):
    """How many tokens the model's `part` reads for all of a job, and the distinct sequences that the job has."""
    module = system.create_module().eval()
    counts = []
    part(module.backbone.model).register_forward_pre_hook(
        lambda _, __, inputs: counts.append(int(inputs.get("attention_mask", inputs["input_ids"] >= 0).sum())),
        with_kwargs=True,
    )
    sequences = set()
    for batch in system.datamodule.predict_dataloader():
        module.score(batch)
        pack = batch.text
        for ids, types in zip(pack.ids.split(pack.lengths), pack.token_type_ids.split(pack.lengths), strict=True):
            sequences.add((tuple(ids[types == 0].tolist()), tuple(ids[types == 1].tolist())))
    return sum(counts), sequences


def test_a_job_computes_its_examples_prompts_conditions_and_rotations_about_once(keys):
    more = r"prompt.template={context}\n{options}", "prompt.examples=5", "conditions=[shuffle_candidates]"
    system = system_of(["system=likelihood", *keys("llama"), *more, "batch.evaluation_tokens=512"])
    read, sequences = tokens_read(system, lambda model: model)
    prefixes = {(prompt + answer)[:end] for prompt, answer in sequences for end in range(1, len(prompt + answer))}
    assert len(prefixes) <= read < 1.1 * len(prefixes)

    # Nor are the solved examples stored for each row.
    assert len(system.datamodule.encoded.tables[TEXT].ids) < 1.2 * len(prefixes)
    assert sum(len(prompt) for prompt, _ in sequences) > 20 * len(prefixes)


def test_an_encoder_reads_each_prompt_once(keys):
    system = system_of(["system=likelihood", *keys("t5", rows=8)])
    read, sequences = tokens_read(system, lambda model: model.get_encoder())
    assert read == sum(map(len, {prompt for prompt, _ in sequences}))


def test_a_job_whose_trial_fails_goes_on_in_the_plain_way(imsl, keys, tmp_path, monkeypatch, without_pages):
    def scores(name, *more):
        # Some CPUs would also try oneDNN.
        settings = ["conditions=[]", "backbone.kernels=default", *more]
        assert imsl("probe", *keys("mistral", rows=4), *settings, f"output={tmp_path / name}") == 0
        (run,) = find_runs(tmp_path / name)
        return run.record, [prediction.scores for prediction in run.predictions("test")]

    record, _ = scores("sound")
    assert list(record["fast_paths"]) == ["shared prefixes"]
    monkeypatch.setattr(PrefixTree, "visible", lambda _, queries, keys, window: keys > queries[:, None])
    record, found = scores("faulty")
    assert list(record["failed_fast_paths"]) == ["shared prefixes"]
    assert found == scores("plain", "execution=padded")[1]
