"""Making inferences with any sequence-to-sequence model. Each batch is kept at once, so a stopped run resumes."""

import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass

import torch
from filelock import FileLock
from tqdm import tqdm
from transformers import AutoModelForSeq2SeqLM

from imsl.abductive.knowledge.relations import RELATIONS, Inference
from imsl.core import pretrained
from imsl.core.attention import has_flash_attention
from imsl.core.backbone import load_model
from imsl.core.errors import InputError, require_choice, require_number
from imsl.core.files import SECONDS_TO_WAIT, cache_folder, fingerprint

PROMPTS = {"question": "{sentence} {question}", "comet": "{sentence} {relation} [GEN]"}
LONGEST_PROMPT = 256


@dataclass(frozen=True)
class KnowledgeGenerator:
    model: str
    prompt: str = "question"
    relations: Sequence[str] = tuple(RELATIONS)
    max_new_tokens: int = 12
    batch_size: int = 256

    def __post_init__(self) -> None:
        require_choice("knowledge.prompt", self.prompt, PROMPTS)
        require_number("knowledge.max_new_tokens", self.max_new_tokens, 1, whole=True)
        require_number("knowledge.batch_size", self.batch_size, 1, whole=True)
        if not isinstance(self.relations, list | tuple) or not self.relations:
            raise InputError("knowledge.relations must be a list, such as [xIntent,xEffect].")
        for relation in self.relations:
            require_choice("knowledge.relations", relation, RELATIONS)

    def fingerprint(self) -> str:
        if not pretrained.load_config(self.model).is_encoder_decoder:
            raise InputError(
                f"knowledge.generator={self.model} is not a sequence-to-sequence model, as T5 and BART are."
            )
        return fingerprint([pretrained.revision(self.model), self.max_new_tokens])

    def __call__(
        self, sentences: Iterable[str], device: torch.device, rank: int = 0, ranks: int = 1
    ) -> list[Inference]:
        """Each of `ranks` processes generates a share, and reads the others' from the cache."""
        template = PROMPTS[self.prompt]
        prompts = {
            (sentence, relation): template.format(
                sentence=sentence, relation=relation, question=RELATIONS[relation].question
            )
            for sentence in sentences
            for relation in self.relations
        }
        store, distinct = cache_folder("knowledge") / f"{self.fingerprint()}.sqlite", sorted(set(prompts.values()))
        with closing(sqlite3.connect(store, timeout=SECONDS_TO_WAIT)) as database:
            database.execute("CREATE TABLE IF NOT EXISTS answers (prompt TEXT PRIMARY KEY, answer TEXT)")
            # Its own share first. For another's it waits, or does the work if that rank has not begun.
            for share in (*range(rank, ranks), *range(rank)):
                with FileLock(f"{store}.{share}.lock"):
                    known = {prompt for (prompt,) in database.execute("SELECT prompt FROM answers")}
                    for batch in self._answer(set(distinct[share::ranks]) - known, device):
                        with database:
                            database.executemany("INSERT OR IGNORE INTO answers VALUES (?, ?)", batch.items())
            answers = dict(database.execute("SELECT prompt, answer FROM answers"))
        return [Inference(*key, answers[prompt] or "none") for key, prompt in prompts.items()]

    def _answer(self, prompts: set[str], device: torch.device) -> Iterator[dict[str, str]]:
        if not prompts:
            return
        tokenizer = pretrained.load_tokenizer(self.model)
        # Never float16, in which T5 overflows.
        dtype = torch.bfloat16 if device.type == "cuda" and has_flash_attention(device.index) else torch.float32
        model = load_model(self.model, auto_class=AutoModelForSeq2SeqLM, dtype=dtype).to(device).eval()
        options = {"split_special_tokens": True, "truncation": True, "max_length": LONGEST_PROMPT}
        texts = sorted(prompts)
        lengths = dict(zip(texts, map(len, tokenizer(texts, **options)["input_ids"]), strict=True))
        texts.sort(key=lengths.__getitem__)  # batches of equal length need no padding
        with tqdm(total=len(texts), desc="Generating knowledge", unit="inference", mininterval=5) as progress:
            for start in range(0, len(texts), self.batch_size):
                batch = texts[start : start + self.batch_size]
                inputs = tokenizer(batch, padding=True, return_tensors="pt", **options).to(device)
                with torch.inference_mode():
                    ids = model.generate(**inputs, max_new_tokens=self.max_new_tokens, num_beams=1, do_sample=False)
                answers = tokenizer.batch_decode(ids, skip_special_tokens=True)
                yield {prompt: answer.strip() for prompt, answer in zip(batch, answers, strict=True)}
                progress.update(len(batch))
