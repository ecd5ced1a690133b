"""Systems that log the examples which they score. They stand apart, so that other plugins load only one study."""

from pathlib import Path

from imsl.systems.classifier import Classifier
from imsl.systems.head_ranker import HeadRanker


def counting(module, path):
    score = module.score

    def counted(batch):
        with Path(path).open("a") as log:
            log.write("".join(f"{item.rows}\n" for item in batch.items))
        return score(batch)

    module.score = counted
    return module


class CountingImslTask(HeadRanker):
    def build_module(self):
        return counting(super().build_module(), self.config.scored_path)


class CountingBartTask(Classifier):
    def build_module(self):
        return counting(super().build_module(), self.config.scored_path)
