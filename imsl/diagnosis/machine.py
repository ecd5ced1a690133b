"""What `imsl doctor` finds on this machine, and the model that it trains there."""

import os
import platform
import shutil
import sysconfig
from importlib.metadata import version
from pathlib import Path

import psutil
import torch
import transformers
from tokenizers import Tokenizer, models, pre_tokenizers, trainers

from imsl import __version__
from imsl.abductive.art import SAMPLE
from imsl.data.files import cache_folder
from imsl.errors import InputError
from imsl.fast import cpu
from imsl.fast.matrix_rates import matrix_rates
from imsl.jobs.worker import PACKAGES
from imsl.tracking.wandb_mode import resolve_mode
from imsl.training import hardware


def describe() -> dict[str, str]:
    memory, cache = psutil.virtual_memory(), cache_folder("")
    libraries = ", ".join(f"{name} {version(name)}" for name in PACKAGES)
    rates = matrix_rates("cpu", torch.float32) | matrix_rates("cpu", torch.bfloat16)
    built_for = f"CUDA {torch.version.cuda}" if torch.version.cuda else "the CPU alone"
    return {
        "Versions": f"imsl {__version__}, Python {platform.python_version()}, {libraries}",
        "CPU": f"{cpu.processor().name}, {hardware.cores()} cores",
        "GFLOP/s": "; ".join(f"{rate / 1e9:,.0f} in {name}" for name, rate in rates.items()),
        "Memory": f"{memory.available / 1e9:,.1f} GB free of {memory.total / 1e9:,.1f}",
        "Driver": f"{hardware.driver_version() or 'none found'}; PyTorch is built for {built_for}",
        **({f"GPU {index}": _card(index) for index in range(hardware.gpu_count())} or {"GPU": "none in use"}),
        "Compiler": _compiler(),
        "Cache": f"{cache}, {shutil.disk_usage(cache).free / 1e9:,.0f} GB free",
        "W&B": _wandb(),
    }


def _card(index: int) -> str:
    try:
        hardware.require_working_gpu(index)
    except InputError as error:
        return str(error)
    card, (free, total) = torch.cuda.get_device_properties(index), torch.cuda.mem_get_info(index)
    return f"{card.name}, compute capability {card.major}.{card.minor}, {free / 1e9:,.1f} GB free of {total / 1e9:,.1f}"


def _compiler() -> str:
    """What Triton looks for when it compiles layers for a GPU."""
    compiler = shutil.which(os.environ.get("CC") or "gcc") or shutil.which("clang")
    has_headers = (Path(sysconfig.get_path("include")) / "Python.h").is_file()
    found = f"{compiler or 'no C compiler'}, {'with' if has_headers else 'without'} Python.h"
    return found if compiler and has_headers else f"{found}. Only compiled graphs on a GPU need them"


def _wandb() -> str:
    try:
        return f"runs will be {resolve_mode('auto')}"
    except InputError as error:
        return str(error)


def save_trial_model(folder: Path) -> None:
    """A RoBERTa with random weights, the large one's head width, and the embedded stories' words."""
    special = {"cls_token": "<s>", "pad_token": "<pad>", "sep_token": "</s>", "unk_token": "<unk>"}
    words = Tokenizer(models.WordLevel(unk_token="<unk>"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    trainer = trainers.WordLevelTrainer(special_tokens=[*special.values()], show_progress=False)
    words.train([str(SAMPLE / "train.jsonl")], trainer)
    transformers.PreTrainedTokenizerFast(tokenizer_object=words, **special).save_pretrained(folder)
    sizes = {"hidden_size": 128, "num_attention_heads": 2, "num_hidden_layers": 4, "intermediate_size": 256}
    torch.manual_seed(0)
    config = transformers.RobertaConfig(vocab_size=words.get_vocab_size(), **sizes)
    transformers.RobertaModel(config).save_pretrained(folder)
