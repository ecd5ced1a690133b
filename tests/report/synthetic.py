"""Run folders with made-up predictions of a chosen quality."""

import zlib
from dataclasses import replace

import numpy as np
import yaml

from imsl.data.files import fingerprint, write_json, write_text
from imsl.data.runs import Prediction, Run, winner, write_predictions

FOCAL = "joint_softmax_focal"
SYSTEMS = {
    "majority": (None, None),
    "gpt": ("linear", "pair_cross_entropy"),
    "bert": ("linear", "pair_cross_entropy"),
    "roberta": ("linear", "pair_cross_entropy"),
    "l2r2": ("linear", "list_net"),
    "mhka": ("knowledge_attention", "pair_cross_entropy"),
    "imsl": ("bilstm", FOCAL),
}


def write_run(
    root,
    system="imsl",
    *,
    seed=0,
    skill=1.0,
    test_skill=None,
    head=None,
    loss=None,
    gamma=2,
    alpha=0.55,
    fraction=1.0,
    backbone="tiny-encoder",
    lr=1e-5,
    scale="small",
    data="abc123abc123",
    status="finished",
    dev=200,
    test=200,
    test_labels=True,
    has_texts=False,
    stand_ins=("A small model stands in for RoBERTa-large.",),
):
    """`skill` is the mean margin of the right hypothesis, in units of about one standard deviation."""
    head, loss = head or SYSTEMS[system][0], loss or SYSTEMS[system][1]
    config = {
        "study": "abductive",
        "system": system,
        "scale": scale,
        "recipe": "fast",
        "backbone": {"name": backbone if head else None},
        "head": head and {"name": head},
        "loss": loss and {"name": loss, **({"gamma": gamma, "alpha": alpha} if loss == FOCAL else {})},
        "data": {"name": "art", "fraction": fraction},
        "optimizer": {"lr": lr},
    }
    variant = fingerprint([config, data])
    folder = root / f"{system}-{variant[:6]}-seed{seed}"
    write_text(folder / "config.yaml", yaml.safe_dump({**config, "seed": seed, "output": str(root)}))
    (folder / "predictions").mkdir(exist_ok=True)
    counts = {"train_stories": round(900 * fraction), "dev": dev, "test": test}
    record = {
        "format_version": 1,
        "status": status,
        "variant": variant,
        "data": {"fingerprint": data, "source": "real", "label": "made-up", "counts": counts, "notes": []},
    }
    record["data"]["fields"] = []

    def write(split, predictions):
        write_predictions(folder, split, [_with_texts(p, split) for p in predictions] if has_texts else predictions)

    if status == "failed":
        write_json(folder / "run.json", {**record, "error": "out of memory"})
    if status == "finished":
        seed_noise = np.random.default_rng([zlib.crc32(variant.encode()), seed])
        write("dev", _predictions(dev, skill, head, seed_noise, split=0, labelled=True))
        if test:
            skill = skill if test_skill is None else test_skill
            write("test", _predictions(test, skill, head, seed_noise, split=1, labelled=test_labels))
        write_json(folder / "run.json", {**record, "stand_ins": list(stand_ins)})
    return Run.open(folder)


def _with_texts(prediction, split):
    texts = [f"{split} {prediction.id}, one", f"{split} {prediction.id}, two"]
    return replace(prediction, details=prediction.details | {"texts": texts})


def _predictions(size, skill, head, seed_noise, split, labelled):
    examples = np.random.default_rng(split)
    labels, ease, level = examples.integers(2, size=size), examples.normal(size=size), examples.normal(size=size)
    margin = (skill + 0.9 * ease + 0.4 * seed_noise.normal(size=size)) * (1 - 2 * labels)
    scores = np.stack([level + margin, level - margin], axis=1) if head else np.tile([1.0, 0.0], (size, 1))
    swapped = (
        scores + seed_noise.normal(size=scores.shape) * (0.3 if head == "bilstm" else 0) if head else scores[:, ::-1]
    )
    return [
        Prediction(f"e{index}", tuple(row), winner(row), label if labelled else None, {"swapped_scores": other})
        for index, (row, other, label) in enumerate(
            zip(scores.tolist(), swapped.tolist(), labels.tolist(), strict=True)
        )
    ]


def write_every_sweep(root, seeds, **options):
    jobs = [{"system": system, "skill": 0.4 + 0.1 * rank} for rank, system in enumerate(SYSTEMS)]
    jobs += [
        {"system": "l2r2", "loss": loss} for loss in ("list_mle", "approx_ndcg", "rank_net", "hinge", "lambda_rank")
    ]
    jobs += [
        {"system": system, "fraction": fraction, "skill": 0.3 + 0.08 * rank + 2.5 * fraction}
        for rank, system in enumerate(("roberta", "l2r2", "mhka", "imsl"))
        for fraction in (0.01, 0.02, 0.05, 0.1)
    ]
    jobs += [{"gamma": gamma, "alpha": alpha} for gamma in (1, 2, 3) for alpha in (0.45, 0.5, 0.55)]
    jobs += [
        {"head": head, "loss": loss}
        for head in ("bilstm", "linear", "set_attention")
        for loss in (FOCAL, "pair_cross_entropy", "list_net")
    ]
    runs = [write_run(root, seed=seed, **job, **options) for job in jobs for seed in seeds]
    return list({run.path: run for run in runs}.values())
