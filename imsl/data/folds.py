"""The folds of a cross-validation as one run, in which each example has the prediction of the fold that held it out."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from statistics import fmean

from imsl.data.doubts import TRAINED_ON, count_by_file
from imsl.data.files import fingerprint
from imsl.data.metrics import calibration_error, macro_f1
from imsl.data.runs import Prediction, Run
from imsl.data.splits import CONTRAST_SPLITS

HELD_OUT = "test"
# These are no means over the examples, so they need all the predictions at once. Nor is an AUC, but the folds' models
# differ in the scale of their scores.
POOLED_METRICS = {"macro_f1": macro_f1, "calibration_error": calibration_error}


@dataclass(frozen=True)
class PooledRun(Run):
    """Its path is the first fold's, and its metrics are the folds' weighted means, except for `POOLED_METRICS`."""

    folds: tuple[Run, ...] = ()

    def prediction_names(self) -> list[str]:
        shared = set.intersection(*(set(fold.prediction_names()) for fold in self.folds))
        return sorted(name for name in shared if name.partition(".")[0] == HELD_OUT)

    def predictions(self, name: str) -> list[Prediction]:
        return [prediction for fold in self.folds for prediction in fold.predictions(name)]


def pool_folds(runs: Iterable[Run]) -> list[Run]:
    """The runs, with one in place of the folds of each cross-validation and seed. It is finished once they all are."""
    others, groups, variants = [], defaultdict[object, dict[int, Run]](dict), dict[str, str]()
    for run in sorted(runs, key=_preference):
        data = run.config.get("data") or {}
        if data.get("fold") is None or run.config.get("model_path"):  # a probe of one fold's model stands alone
            others.append(run)
            continue
        # A run that has not finished does not know its variant yet.
        config = fingerprint({**run.config, "data": {**data, "fold": None}})
        variant = run.record.get("variant") or variants.get(config, config)
        variants.setdefault(config, variant)
        groups[variant, run.config["seed"]].setdefault(data["fold"], run)
    return others + [_pooled([folds[number] for number in sorted(folds)]) for folds in groups.values()]


def _preference(run: Run) -> tuple[bool, bool]:
    """Of two runs of one fold, a finished one, and then one that has looked for trained rows among its examples."""
    return run.status != "finished", "doubts" not in run.record


def _counted(fold: Run) -> int:
    """How many of its held-out examples count in a figure."""
    left_out = fold.record.get("doubts", {}).get(HELD_OUT, {}).get(TRAINED_ON, 0)
    return fold.record["data"]["counts"].get(HELD_OUT, 0) - left_out


def _pooled(folds: Sequence[Run]) -> PooledRun:
    finished = tuple(fold for fold in folds if fold.status == "finished")
    first = (finished or folds)[0]
    config, wanted = {**first.config, "data": {**first.config["data"], "fold": None}}, first.config["data"]["folds"]
    if len(finished) < wanted:
        record = {**first.record, "status": "unfinished", "error": f"{len(finished)} of {wanted} folds have finished"}
        return PooledRun(first.path, config, record, {}, tuple(folds))
    sizes = [fold.record["data"]["counts"].get(HELD_OUT, 0) for fold in finished]
    scored = (key for key in first.metrics if key.startswith((HELD_OUT, *CONTRAST_SPLITS)))
    keys = [key for key in scored if all(key in fold.metrics for fold in finished)]
    weights = [_counted(fold) for fold in finished]
    metrics = {key: fmean([fold.metrics[key] for fold in finished], weights) for key in keys}
    for key in keys:
        name, _, metric = key.partition("/")
        if metric in POOLED_METRICS:
            labelled = [p for fold in finished for p in fold.predictions(name) if p.label is not None]
            metrics[key] = POOLED_METRICS[metric](labelled)
    data = {**first.record["data"], "counts": {**first.record["data"]["counts"], HELD_OUT: sum(sizes)}}
    pooled = PooledRun(first.path, config, {**first.record, "data": data}, metrics, finished)
    if not any(fold.record.get("doubts") for fold in finished):
        return pooled
    doubts = count_by_file({name: pooled.predictions(name) for name in pooled.prediction_names()})
    return replace(pooled, record={**pooled.record, "doubts": doubts})
