"""Tasks that log the examples which they score. They stand apart, so that other plugins load only one study."""

from pathlib import Path

from context_probe.task import ContextTask
from imsl.abductive.task import RankingTask


class Counting:
    def build_module(self):
        module = super().build_module()
        score = module.score

        def counted(batch):
            with Path(self.config["scored_path"]).open("a") as log:
                log.write("".join(f"{item.rows}\n" for item in batch.items))
            return score(batch)

        module.score = counted
        return module


class CountingImslTask(Counting, RankingTask):
    pass


class CountingBartTask(Counting, ContextTask):
    pass
