"""Bringing what earlier releases stored up to date, as it is read. No file on disk is changed.

This is the only module that knows what those releases called things, and what they left out.
"""

import re
from collections.abc import Mapping
from typing import Any

from imsl.data.files import read_published
from imsl.data.forms import NARRATIVE_FIELDS, PAIR_FIELDS, STORY_FIELDS

# Each `_target_` of format 1 that has moved, and where it is now. A key that ends in a dot is a whole package.
RENAMED_TARGETS = {
    "imsl.abductive.choices.read_choices": "imsl.readers.choices.read_choices",
    "context_probe.readers.texts.read_texts": "imsl.readers.texts.read_texts",
    "imsl.data.fields.FieldChange": "imsl.conditions.fields.FieldChange",
    "imsl.data.context.ContextChange": "imsl.conditions.context.ContextChange",
    "context_probe.perturbations.": "imsl.conditions.phrase.",
    "imsl.abductive.heads.knowledge_attention.": "imsl.abductive.knowledge.attention.",
    "imsl.abductive.heads.": "imsl.models.heads.",
    "imsl.abductive.losses.": "imsl.models.losses.",
    "imsl.abductive.task.RankingTask": "imsl.systems.head_ranker.HeadRanker",
    "imsl.abductive.task.MajorityTask": "imsl.systems.majority.Majority",
    "imsl.abductive.multiple_choice.MultipleChoiceTask": "imsl.systems.multiple_choice.MultipleChoice",
    "imsl.abductive.knowledge.mhka.MhkaTask": "imsl.abductive.knowledge.mhka.Mhka",
    "context_probe.task.ContextTask": "imsl.systems.classifier.Classifier",
    "context_probe.systems.phrase.PhraseTask": "imsl.systems.phrase.PhraseClassifier",
    "context_probe.systems.pretrained_head.PretrainedHeadTask": (
        "imsl.systems.pretrained_classifier.PretrainedClassifier"
    ),
    "context_probe.systems.pretrained_head.ClassifierTask": "imsl.systems.pretrained_classifier.SequenceClassifier",
    "context_probe.systems.injected.InjectedTask": "context_probe.systems.injected.InjectedClassifier",
    "context_probe.systems.pier.PierTask": "context_probe.systems.pier.PierClassifier",
    "context_probe.systems.likelihood.LikelihoodTask": "context_probe.systems.answer_words.AnswerWords",
    "context_probe.stages.injection.InjectionTask": "context_probe.stages.injection.InjectionStage",
    "context_probe.stages.pier.AdapterTask": "context_probe.stages.pier.AdapterStage",
    "context_probe.stages.pier.FusionTask": "context_probe.stages.pier.FusionStage",
    # These systems had a class for choices, which comes first, and one for classification.
    "imsl.abductive.prompted.StoryLikelihoodTask": "imsl.systems.likelihood.Likelihood",
    "context_probe.systems.prompted.PairLikelihoodTask": "imsl.systems.likelihood.Likelihood",
    "imsl.abductive.prompted.StoryServerTask": "imsl.systems.server.ServedModel",
    "context_probe.systems.prompted.PairServerTask": "imsl.systems.server.ServedModel",
    "imsl.abductive.predictor.PredictorTask": "imsl.systems.function.Function",
    "context_probe.systems.predictor.PredictorTask": "imsl.systems.function.Function",
}


def present_name(target: str) -> str:
    """Where a stored `_target_` is now."""
    for old, new in RENAMED_TARGETS.items():
        if _names(old, target):
            return new + target.removeprefix(old)
    return target


def first_name(target: str, is_choice: bool = True) -> str:
    """What format 1 called a `_target_`. A job's id counts it under that name, so moving code changes no id."""
    names = [old + target.removeprefix(new) for old, new in RENAMED_TARGETS.items() if _names(new, target)]
    if not names:
        return target
    return names[0] if is_choice else names[-1]


def migrate_config(stored: Mapping[str, Any]) -> dict[str, Any]:
    """A stored config as this release would write it. One of this release comes back with the same meaning."""
    config = _with_present_targets(stored)
    if not isinstance(config.get("task"), dict):  # it is no job's
        return config

    # Only release 0.1.0 lacks the key `init`.
    if "init" not in config:
        config["init"] = None
        config["keeps_stored_id"] = True  # which was computed by a rule that is gone
        if str(config["task"].get("_target_")).endswith(".PretrainedClassifier"):
            config["trains_own_head"] = False

    # Format 1 left it to the study to say what form of example its models read.
    fields = _fields_of_study(config)
    if fields and "trained_fields" not in config:
        config["trained_fields"] = list(fields)
    return config


def migrate_record(stored: Mapping[str, Any], config: Mapping[str, Any]) -> dict[str, Any]:
    """A run.json with the fields that release 0.1.0 did not write. `config` is the run's own, migrated."""
    record = dict(stored)
    if "folder" not in record and {"name", "id"} <= record.keys():
        # That release cut a long name at its end.
        slug = re.sub(r"[^\w.]+", "-", record["name"].replace(",", "_")).strip("-.")
        record["folder"] = f"{slug[:100]}-{record['id']}"
    if "data" in record and "fields" not in record["data"]:
        record["data"] = {**record["data"], "fields": list(_fields_of_study(config))}
    if "label" in record.get("data", {}):
        record["data"] = {**record["data"], "label": _present_label(record["data"]["label"], config)}
    return record


def _present_label(label: str, config: Mapping[str, Any]) -> str:
    """Earlier releases labelled a public corpus by its key, as in `impli (paper protocol)`."""
    key = config.get("data", {}).get("name")
    titles = read_published("names.yaml")["corpora"]
    first_word, space, rest = label.partition(" ")
    return titles[key] + space + rest if key in titles and first_word == key else label


def _names(entry: str, target: str) -> bool:
    """Whether an entry of the table is that target, or a package that holds it."""
    return target.startswith(entry) if entry.endswith(".") else target == entry


def _with_present_targets(section: Mapping[str, Any]) -> dict[str, Any]:
    result = {}
    for key, value in section.items():
        if isinstance(value, Mapping):
            value = _with_present_targets(value)
        elif key == "_target_" and isinstance(value, str):
            value = present_name(value)
        result[key] = value
    return result


def _fields_of_study(config: Mapping[str, Any]) -> tuple[str, ...]:
    if config.get("study") in ("abductive", "abductive_probe"):
        return STORY_FIELDS
    if config.get("study") == "context":
        is_of_narratives = config.get("data", {}).get("name") in ("fnb", "narratives")
        return NARRATIVE_FIELDS if is_of_narratives else PAIR_FIELDS
    return ()
