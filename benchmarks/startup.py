"""What it costs to start a job on a large file: a whole command that trains for one step, from an empty cache."""

import csv
import json
import os
import random
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import psutil

from benchmarks.overhead import SMALL_JOB
from imsl.abductive.art import SAMPLE
from imsl.jobs.overrides import quoted

ONE_STEP = (*SMALL_JOB, "trainer.accelerator=cpu", "trainer.max_epochs=3", "trainer.max_steps=1", "logger=csv")
JOBS = {"stories": ["data=art"], "pairs": ["system=bart", "data=pairs", "conditions=[remove]"]}
ROWS_PER_STORY, HYPOTHESES_PER_STORY, SCORED_ROWS = 10, 14, 1500  # as in ART


def measure(rows: int) -> dict[str, dict[str, float]]:
    with TemporaryDirectory() as name:
        folder = Path(name)
        write_stories(folder / "stories", rows)
        write_pairs(folder / "pairs", rows)
        return {
            kind: _watch([*ONE_STEP, *own, f"data.path={quoted(folder / kind)}"], folder / f"{kind}-job")
            for kind, own in JOBS.items()
        }


def describe(figures: dict[str, float]) -> str:
    memory = f"{figures['peak_bytes'] / 1e9:.2f} GB in all, {figures['largest_process_bytes'] / 1e9:.2f} in one process"
    return f"{figures['cpu_seconds']:>6.1f} CPU seconds, {memory}"


class _Writer:
    """Sentences of ART's length, made of the embedded stories' words, of which hardly two are equal."""

    def __init__(self) -> None:
        stories = map(json.loads, (SAMPLE / "train.jsonl").read_text(encoding="utf-8").splitlines())
        self.words = [word for story in stories for text in story["correct"] for word in text.strip(".").split()]
        self.random = random.Random(0)

    def sentence(self) -> str:
        return " ".join(self.random.choices(self.words, k=self.random.randint(6, 12))).capitalize() + "."


def write_stories(folder: Path, rows: int) -> None:
    folder.mkdir()
    writer = _Writer()
    for split, count in {"train": rows, "dev": SCORED_ROWS}.items():
        with (folder / f"{split}.jsonl").open("w") as lines, (folder / f"{split}-labels.lst").open("w") as labels:
            for row in range(count):
                if row % ROWS_PER_STORY == 0:
                    story = {"story_id": f"{split}-{row}", "obs1": writer.sentence(), "obs2": writer.sentence()}
                    texts = [writer.sentence() for _ in range(HYPOTHESES_PER_STORY)]
                pair, label = [texts[row % 10 % 7], texts[7 + (row % 10 * 3 + row % 10 // 7) % 7]], row % 2
                print(json.dumps({**story, "hyp1": pair[label], "hyp2": pair[1 - label]}), file=lines)
                print(label + 1, file=labels)


def write_pairs(folder: Path, rows: int) -> None:
    folder.mkdir()
    writer = _Writer()
    for split, count in {"train": rows, "dev": SCORED_ROWS, "test": SCORED_ROWS}.items():
        with (folder / f"{split}.csv").open("w", newline="") as stream:
            table = csv.writer(stream)
            table.writerow(["premise", "hypothesis", "label"])
            for row in range(count):
                premise = writer.sentence()
                rewritten = " ".join([*premise.split()[:3], *writer.sentence().lower().split()[-3:]])
                table.writerow([premise, rewritten, row % 2])


def _watch(overrides: list[str], folder: Path) -> dict[str, float]:
    """Over the command's whole tree of processes. Pages that they share count once in the sum."""
    command = [sys.executable, "-m", "imsl", "train", *overrides, f"output={quoted(folder / 'runs')}"]
    seconds, total, largest = dict[int, float](), 0, 0
    with TemporaryFile("w+") as log:
        job = psutil.Popen(command, env={**os.environ, "IMSL_CACHE": str(folder)}, stdout=log, stderr=subprocess.STDOUT)
        while job.poll() is None:
            with suppress(psutil.NoSuchProcess):
                tree = [job, *job.children(recursive=True)]
                seconds |= {process.pid: sum(process.cpu_times()[:2]) for process in tree}
                memory = [process.memory_full_info() for process in tree]
                total, largest = max(total, sum(m.pss for m in memory)), max(largest, *(m.rss for m in memory))
            time.sleep(0.25)  # reading a process's memory map holds it up
        if job.returncode:
            log.seek(0)
            raise RuntimeError(f"{' '.join(command)} ended with status {job.returncode}:\n{log.read()}")
    return {"cpu_seconds": sum(seconds.values()), "peak_bytes": total, "largest_process_bytes": largest}
