"""A ready-made model gives the scores that transformers gives, one example at a time, and can be fine-tuned."""

import io
from functools import cache

import peft
import pytest
import sentencepiece
import torch
import transformers
from tokenizers import Tokenizer, processors
from transformers import AutoModelForMultipleChoice, AutoModelForSequenceClassification, AutoTokenizer

import imsl as package
from imsl.data.runs import find_runs
from imsl.fast.packing import Packed
from tests import tiny
from tests.systems import first_batch, system_of
from tests.tables import write
from tests.user_files import choice_rows, text_rows

LIVELY = tiny.ENCODER | {"initializer_range": 0.3}
DECODER = LIVELY | {"num_key_value_heads": 2}
FAMILIES = {
    "bert": LIVELY,
    "roberta": LIVELY | {"type_vocab_size": 1},
    "xlm-roberta": LIVELY | {"type_vocab_size": 1},
    "electra": LIVELY | {"embedding_size": 16},
    "albert": LIVELY | {"embedding_size": 16},
    "distilbert": LIVELY | {"hidden_dim": 48},
    "deberta": LIVELY | {"pooler_hidden_size": tiny.WIDTH},
    "deberta-v2": LIVELY | tiny.DEBERTA_V3 | {"pooler_hidden_size": tiny.WIDTH},
    "modernbert": LIVELY | {"classifier_pooling": "mean", "cls_token_id": 0, "sep_token_id": 2},
    "mpnet": LIVELY,
    "fnet": {"hidden_size": tiny.WIDTH, "num_hidden_layers": 2, "intermediate_size": 48, "initializer_range": 0.3},
    "convbert": LIVELY | {"embedding_size": tiny.WIDTH},
    "xlnet": {"d_model": tiny.WIDTH, "n_layer": 2, "n_head": 2, "d_inner": 48, "initializer_range": 0.3},
    "bart": tiny.BART,
    "t5": tiny.KINDS["t5"][2],
    "gpt2": tiny.GPT | {"initializer_range": 0.3, "pad_token_id": None},
    "llama": DECODER,
    "qwen2": DECODER,
    "qwen3": DECODER | {"head_dim": 8},
    "gpt_neox": LIVELY,
}
WITH_TOKEN_TYPES = ("bert", "electra", "albert", "fnet", "convbert", "xlnet")
FOR_CHOICES = ("bert", "roberta", "deberta-v2", "albert", "xlnet", "modernbert")
TEXTS = [row | {"hypothesis": row["hypothesis"] * (1 + n % 4)} for n, row in enumerate(text_rows(12))]
CHOICES = [row | {"choices": [c * (1 + n) for n, c in enumerate(row["choices"])]} for row in choice_rows(12)]


def tokenizer_for(family):
    if family not in WITH_TOKEN_TYPES and family != "gpt2":
        return tiny.tokenizer()
    core = Tokenizer.from_str(tiny.tokenizer().backend_tokenizer.to_str())
    frames = {"gpt2": ("$A", "$A $B"), "xlnet": ("$A </s> <s>:2", "$A </s> $B:1 </s>:1 <s>:2")}
    single, pair = frames.get(family, ("<s> $A </s>", "<s> $A </s> $B:1 </s>:1"))
    core.post_processor = processors.TemplateProcessing(single, pair, [("<s>", 0), ("</s>", 2)])
    names = ["input_ids", "attention_mask", *["token_type_ids"] * (family != "gpt2")]
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, model_input_names=names, **tiny.SPECIAL)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    @cache
    def folder(family, auto_class=AutoModelForSequenceClassification, one_logit=False):
        labels = {"num_labels": 1} if one_logit else tiny.NLI
        config = transformers.AutoConfig.for_model(family, **tiny.IDS | FAMILIES[family] | labels)
        torch.manual_seed(0)
        auto_class.from_config(config).save_pretrained(path := tmp_path_factory.mktemp(family))
        tokenizer_for(family).save_pretrained(path)
        return path

    return folder


@pytest.fixture(scope="module")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("data")
    files = {"texts": write(folder / "texts.csv", TEXTS), "choices": write(folder / "choices.jsonl", CHOICES)}
    return lambda kind: [f"data={kind}", f"data.path={files.get(kind, files['texts'])}"]


@pytest.fixture
def probe(imsl, data, tmp_path, without_pages):
    def run(model, kind, *keys):
        output, keys = tmp_path / "probe", ("conditions=[]", "logger=csv", "trainer.enable_progress_bar=false", *keys)
        assert imsl("probe", f"model={model}", *data(kind), f"output={output}", *keys) == 0
        (found,) = find_runs(output)
        assert not found.record["failed_fast_paths"]
        return found

    return run


def their_logits(model, tokenizer, *texts):
    inputs = tokenizer(*([text] for text in texts), return_tensors="pt")
    is_choice = type(model).__name__.endswith("MultipleChoice")
    with torch.no_grad():
        return model.eval()(**{name: ids[:, None] if is_choice else ids for name, ids in inputs.items()}).logits[0]


def assert_their_classes(run, model, tokenizer, order=(0, 2, 1)):
    """Our classes are in alphabetical order."""
    for prediction in run.predictions("test"):
        expected = their_logits(model, tokenizer, *prediction.details["texts"]).softmax(0)[list(order)]
        assert prediction.scores == pytest.approx(expected.tolist(), abs=2e-5)
    assert len({round(prediction.scores[0], 3) for prediction in run.predictions("test")}) > 1


@pytest.mark.parametrize("family", FAMILIES)
def test_a_classifier_gives_transformers_probabilities(made, probe, family):
    run, model = probe(made(family), "texts"), AutoModelForSequenceClassification.from_pretrained(made(family))
    assert_their_classes(run, model, AutoTokenizer.from_pretrained(made(family)))
    has_fast_path = family in ("bert", "roberta", "xlm-roberta", "electra", "deberta-v2", "modernbert", "bart")
    assert ("packed" in run.record["fast_paths"]) == has_fast_path


@pytest.mark.parametrize("family", FAMILIES)
def test_a_classifier_can_be_fine_tuned(made, quick, data, family):
    task = system_of(quick(*data("texts"), f"backbone.name={made(family)}"))
    module = task.create_module()
    module.batch_loss(first_batch(task)).backward()
    assert not task.has_new_head and module.backbone.model.get_input_embeddings().weight.grad.any()


@pytest.mark.parametrize("family", ["gpt2", "deberta-v2", "xlnet", "bert"])
def test_on_pairs_a_classifier_gets_its_tokenizer_s_own_pair_and_no_prompt(made, probe, family):
    folder = made(family, one_logit=family == "bert")
    model, tokenizer = AutoModelForSequenceClassification.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for prediction in probe(folder, "pairs").predictions("test"):
        logits = their_logits(model, tokenizer, *prediction.details["texts"])
        expected = logits[0].sigmoid() if family == "bert" else logits.softmax(0)[2]
        assert prediction.scores[1] == pytest.approx(float(expected), abs=2e-5)


@pytest.mark.parametrize(
    ("family", "auto_class"),
    [*((family, AutoModelForMultipleChoice) for family in FOR_CHOICES), ("llama", AutoModelForSequenceClassification)],
)
def test_a_model_for_multiple_choice_gives_transformers_logits(made, probe, family, auto_class):
    folder = made(family, auto_class, one_logit=True)
    model, tokenizer = auto_class.from_pretrained(folder), AutoTokenizer.from_pretrained(folder)
    for prediction in probe(folder, "choices").predictions("test"):
        context, *candidates = prediction.details["texts"]
        expected = [float(their_logits(model, tokenizer, context, candidate)) for candidate in candidates]
        assert prediction.scores == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("base_has_a_head", [True, False])
def test_an_adapter_is_loaded_on_its_base(made, probe, tiny_model, tmp_path, base_has_a_head):
    base = made("bert") if base_has_a_head else tiny_model("bert")
    settings = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
    model = peft.get_peft_model(AutoModelForSequenceClassification.from_pretrained(base, **tiny.NLI), settings)
    for name, weight in model.named_parameters():
        weight.data += torch.randn_like(weight) if "modules_to_save" in name else 0
    model.save_pretrained(tmp_path / "adapter")
    names = [] if base_has_a_head else ["classes=[contradiction,neutral,entailment]"]
    assert_their_classes(probe(tmp_path / "adapter", "texts", *names), model, AutoTokenizer.from_pretrained(base))


def test_a_run_on_an_adapter_finds_its_frozen_head_again(made, train, data, tmp_path):
    settings = peft.LoraConfig(task_type="SEQ_CLS", r=2, init_lora_weights=False)
    model = peft.get_peft_model(AutoModelForSequenceClassification.from_pretrained(made("bert")), settings)
    model.save_pretrained(tmp_path)
    run = train(
        "system=bart_mnli", *data("texts"), f"backbone.name={tmp_path}", "tuning.method=lora", "trainer.max_steps=1"
    )
    first = run.predictions("test")[0]
    assert list(package.load(run.path).score(*first.details["texts"]).values()) == pytest.approx(first.scores, abs=1e-5)


def test_a_tokenizer_that_is_only_a_sentencepiece_model_loads(made, probe, tmp_path):
    model, stream = AutoModelForSequenceClassification.from_pretrained(made("deberta-v2")), io.BytesIO()
    model.save_pretrained(folder := tmp_path / "model")
    special = {"pad_piece": "[PAD]", "bos_piece": "[CLS]", "eos_piece": "[SEP]", "unk_piece": "[UNK]"}
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=(text for row in text_rows(200) for text in row.values()),
        model_writer=stream,
        **{"vocab_size": 50, "pad_id": 0, "bos_id": 1, "eos_id": 2, "unk_id": 3, "minloglevel": 2, **special},
    )
    (folder / "spm.model").write_bytes(stream.getvalue())
    assert_their_classes(probe(folder, "texts"), model, AutoTokenizer.from_pretrained(folder))


@pytest.mark.parametrize("method", ["top", "head"])
def test_a_classifier_s_frozen_layers_are_packed_and_cached(train, made, data, method):
    layers = ["tuning.layers=1"] if method == "top" else []
    keys = f"backbone.name={made('modernbert')}", f"tuning.method={method}", *layers, "trainer.max_steps=2"
    record = train(*data("texts"), *keys).record
    assert {"packed", "cached layers"} <= record["fast_paths"].keys() and not record["failed_fast_paths"]


def test_close_scores_do_not_round_into_ties_in_half_precision(made, quick, data):
    task = system_of(quick(*data("texts"), f"backbone.name={made('roberta')}"))
    module = task.create_module().eval()
    with torch.autocast("cpu", torch.bfloat16):
        logits = module(first_batch(task))
    assert isinstance(module.backbone.execution, Packed) and (logits != logits.bfloat16().float()).all()
