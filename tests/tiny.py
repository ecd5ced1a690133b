"""Real architectures with a few thousand random weights, and a tokenizer trained on the spot."""

from functools import cache

import torch
import transformers
from tokenizers import Tokenizer, decoders, models, pre_tokenizers, processors, trainers

from imsl.abductive.art import SAMPLE

SPECIAL = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>", "mask_token": "<mask>"}
VOCABULARY, WIDTH = 800, 32
IDS = {"vocab_size": VOCABULARY, "bos_token_id": 0, "pad_token_id": 1, "eos_token_id": 2}
ENCODER = {"hidden_size": WIDTH, "num_hidden_layers": 2, "num_attention_heads": 4, "intermediate_size": 48}
BART = {"d_model": WIDTH, "encoder_layers": 1, "decoder_layers": 2, "encoder_ffn_dim": 48, "decoder_ffn_dim": 48}
BART |= {"encoder_attention_heads": 4, "decoder_attention_heads": 4, "decoder_start_token_id": 2, "init_std": 0.2}
GPT = {"n_embd": WIDTH, "n_layer": 2, "n_head": 4}
NLI = {"id2label": {0: "contradiction", 1: "neutral", 2: "entailment"}}
CLASSIFIER, LIVELY = "AutoModelForSequenceClassification", ENCODER | NLI | {"initializer_range": 0.2}
# Few buckets, so that a story's distances reach the logarithmic ones.
DEBERTA_V3 = {"relative_attention": True, "pos_att_type": ["p2c", "c2p"], "share_att_key": True, "position_buckets": 16}
DEBERTA_V3 |= {"norm_rel_ebd": "layer_norm", "position_biased_input": False, "max_relative_positions": 32}
KINDS = {
    "bert": ("bert", "AutoModel", ENCODER),
    "roberta": ("roberta", "AutoModel", ENCODER | {"type_vocab_size": 1}),
    "electra": ("electra", "AutoModel", ENCODER | {"embedding_size": 16}),
    "modernbert": ("modernbert", "AutoModel", ENCODER | {"local_attention": 8, "cls_token_id": 0, "sep_token_id": 2}),
    "deberta-v2": ("deberta-v2", "AutoModel", ENCODER | {"relative_attention": True, "pos_att_type": ["c2p", "p2c"]}),
    "deberta-nli": ("deberta-v2", CLASSIFIER, LIVELY | DEBERTA_V3 | {"pooler_hidden_size": WIDTH}),
    "roberta-nli": ("roberta", CLASSIFIER, LIVELY | {"type_vocab_size": 1}),
    "distilbert-nli": ("distilbert", CLASSIFIER, LIVELY | {"hidden_dim": 48}),
    "modernbert-nli": ("modernbert", CLASSIFIER, LIVELY | {"classifier_pooling": "mean"}),
    "xlm": ("xlm", "AutoModel", {"emb_dim": WIDTH, "n_layers": 2, "n_heads": 4}),
    "openai-gpt": ("openai-gpt", "AutoModel", GPT),
    "gpt2": ("gpt2", "AutoModelForCausalLM", GPT),
    "llama": ("llama", "AutoModelForCausalLM", ENCODER | {"num_key_value_heads": 2}),
    "llama-lively": ("llama", "AutoModelForCausalLM", ENCODER | {"initializer_range": 0.5}),
    "bert-qa": ("bert", "AutoModelForQuestionAnswering", ENCODER | {"initializer_range": 0.5}),
    "mistral": ("mistral", "AutoModelForCausalLM", ENCODER | {"num_key_value_heads": 2, "sliding_window": 6}),
    "bart": ("bart", "AutoModelForSeq2SeqLM", BART),
    "bart-mnli": ("bart", "AutoModelForSequenceClassification", BART | NLI),
    "bert-nli": (
        "bert",
        "AutoModelForSequenceClassification",
        ENCODER | {"initializer_range": 0.5, "id2label": {0: "ENTAILMENT", 1: "NEUTRAL", 2: "CONTRADICTION"}},
    ),
    "t5": (
        "t5",
        "AutoModelForSeq2SeqLM",
        {"d_model": WIDTH, "d_kv": 8, "d_ff": 48, "num_layers": 1, "num_heads": 4, "decoder_start_token_id": 1},
    ),
}
# Deep enough for the default of tuning the top three layers.
KINDS["bert-3"] = ("bert", "AutoModel", ENCODER | {"num_hidden_layers": 3})
KINDS["deberta-nli-3"] = ("deberta-v2", CLASSIFIER, KINDS["deberta-nli"][2] | {"num_hidden_layers": 3})
KINDS["gpt2-3"] = ("gpt2", "AutoModelForCausalLM", GPT | {"n_layer": 3})


@cache
def tokenizer():
    core = Tokenizer(models.BPE())
    core.pre_tokenizer, core.decoder = pre_tokenizers.ByteLevel(add_prefix_space=False), decoders.ByteLevel()
    trainer = trainers.BpeTrainer(
        vocab_size=VOCABULARY,
        special_tokens=list(SPECIAL.values()),
        initial_alphabet=pre_tokenizers.ByteLevel.alphabet(),
        show_progress=False,
    )
    core.train_from_iterator([(SAMPLE / "train.jsonl").read_text(), " yes no" * 200], trainer)
    core.post_processor = processors.RobertaProcessing(("</s>", 2), ("<s>", 0), add_prefix_space=False)
    return transformers.PreTrainedTokenizerFast(tokenizer_object=core, bos_token="<s>", eos_token="</s>", **SPECIAL)


def save_tiny_model(kind, folder, dropout):
    model_type, auto_class, sizes = KINDS[kind]
    config = transformers.AutoConfig.for_model(model_type, **IDS, **sizes)
    for key, value in config.to_dict().items():
        if "drop" in key and "layerdrop" not in key and isinstance(value, float):
            setattr(config, key, dropout)
    with torch.random.fork_rng():
        torch.manual_seed(0)
        getattr(transformers, auto_class).from_config(config).save_pretrained(folder)
    tokenizer().save_pretrained(folder)
    return folder
