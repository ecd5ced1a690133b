"""The run folder: the one format that training writes and reports read. See docs/reference/runs.md."""

import json
import math
import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal

import yaml

from imsl.data.answer_matching import answer_key
from imsl.data.files import file_digest, write_text
from imsl.data.migrations import migrate_config, migrate_record
from imsl.errors import InputError, require_choice

if TYPE_CHECKING:
    import pandas

__all__ = ["Prediction", "Run", "find_runs", "winner"]

FORMAT_VERSION = 2  # imsl/data/migrations.py reads the earlier ones
RECORD = "run.json"
RERUN = ".rerun"  # inside a finished run: the job that will take its place
REPAIR = "Restore it, or type the run's command again with rerun=true."
NAMING_KEYS = {"study", "system", "seed", "data"}  # of a config: without them, nothing says what the run is
STAGES = "stages"  # the folder, among a sweep's runs, of the jobs that others start from
HELD_OUT_FOLD = "held_out"  # a partial model's predictions for the training examples of its fold
ON_SAMPLE = "The data is the embedded, model-labelled sample."  # among a run's stand-ins
LONGEST_NAME = 100  # of a run folder, without its id
DATA_MAP = "data_map.json"
KEPT = "kept.jsonl"  # the training examples that a repair has kept

Status = Literal["finished", "failed", "unfinished", "damaged"]


class DamagedError(InputError):
    """A stored file is not as it was written."""


@dataclass(frozen=True)
class Prediction:
    """One example's result. `prediction` is None when the best scores tie: a tie is not a win.

    Args:
        id: The example's.
        scores: One for each candidate or class. An open question has none, and its `details` have its `answer`.
        prediction: The index of the best score. For an open question, 0 if the answer is right.
        label: The right index, if it is known.
        details: A study's own fields, which are stored beside the others.

    >>> from imsl.data.runs import Prediction
    >>> Prediction("a", (0.5, 0.5), prediction=None, label=0).correct
    False
    """

    id: str
    scores: tuple[float, ...]
    prediction: int | None
    label: int | None
    details: Mapping[str, Any] = field(default_factory=dict)

    @classmethod
    def of(cls, line: Mapping[str, Any]) -> "Prediction":
        rest = dict(line)
        return cls(rest.pop("id"), tuple(rest.pop("scores")), rest.pop("prediction"), rest.pop("label"), rest)

    def to_dict(self) -> dict[str, Any]:
        """Its line in a predictions file."""
        return {key: getattr(self, key) for key in ("id", "scores", "prediction", "label")} | dict(self.details)

    @property
    def correct(self) -> bool:
        return self.label is not None and self.prediction == self.label

    @property
    def cluster(self) -> str:
        """Shared by examples that are not independent, such as the rows of one story."""
        return str(self.details.get("cluster") or self.id)

    @property
    def answers(self) -> Sequence[int | None]:
        """The indices of all the correct candidates, of which a story may have several."""
        return self.details.get("answers", (self.label,))

    @property
    def given(self) -> int | str | None:
        """Equal for two predictions of one example that give the same answer."""
        return self.prediction if self.scores else answer_key(self.details["answer"])

    def given_name(self, name_of: Callable[[int], str]) -> str | None:
        """Its answer in words, if it has one. `name_of` names a candidate or class by its index."""
        if not self.scores:
            return self.details["answer"] or None
        return None if self.prediction is None else name_of(self.prediction)

    def right_names(self, name_of: Callable[[int], str]) -> tuple[str, ...]:
        """The right answers in words. There are none if it is not scored."""
        if self.label is None:
            return ()
        if not self.scores:
            return tuple(self.details["accepted"])
        return tuple(name_of(index) for index in self.answers if index is not None)


def winner(scores: Iterable[float]) -> int | None:
    """The index of the one highest score, or None if there is a tie.

    Args:
        scores: One for each candidate or class.

    >>> from imsl.data.runs import winner
    >>> winner([0.1, 0.7]), winner([0.5, 0.5])
    (1, None)
    """
    values = list(scores)
    best = max(values)
    return values.index(best) if values.count(best) == 1 else None


def own_input_first(metrics: Mapping[str, float], condition: str | None) -> dict[str, float]:
    """The figures of a model that was trained under `condition`, starting with those for input like its training's."""
    own = {key: value for key, value in metrics.items() if condition and f".{condition}/" in key}
    return {**own, **metrics}


def write_predictions(folder: Path, name: str, predictions: Iterable[Prediction]) -> None:
    lines = (json.dumps(p.to_dict(), ensure_ascii=False, allow_nan=False) + "\n" for p in predictions)
    write_text(folder / "predictions" / f"{name}.jsonl", "".join(lines))


def escaped(text: str) -> str:
    """A text that Hydra leaves as it is, although it holds `${`."""
    return re.sub(r"(\\*)\$\{", r"\1\1\\${", text)


def write_config(folder: Path, config: Mapping[str, Any]) -> None:
    """Hydra reads the file again when a run is repeated, and a user's text must stay text then too."""
    text = yaml.safe_dump(_with_texts(config, escaped), sort_keys=False, allow_unicode=True)
    write_text(folder / "config.yaml", text)


def read_config(folder: Path) -> dict[str, Any]:
    try:
        stored = yaml.load((folder / "config.yaml").read_text(encoding="utf-8"), yaml.CSafeLoader)
    except (yaml.YAMLError, UnicodeError):
        stored = None
    if not isinstance(stored, dict):
        raise DamagedError(f"{folder / 'config.yaml'} is empty or damaged. {REPAIR}")
    return migrate_config(_with_texts(stored, _unescaped))


def _unescaped(text: str) -> str:
    return re.sub(r"(\\*)\1\\\$\{", r"\1${", text)


def _with_texts(value: Any, change: Callable[[str], str]) -> Any:
    if isinstance(value, Mapping):
        return {key: _with_texts(inner, change) for key, inner in value.items()}
    if isinstance(value, list):
        return [_with_texts(inner, change) for inner in value]
    return change(value) if isinstance(value, str) else value


def flatten(config: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    """`{"loss": {"gamma": 2}}` as `{"loss.gamma": 2}`."""
    flat: dict[str, Any] = {}
    for key, value in config.items():
        if isinstance(value, Mapping):
            flat |= flatten(value, f"{prefix}{key}.")
        else:
            flat[f"{prefix}{key}"] = value
    return flat


@dataclass(frozen=True)
class Run:
    """A run folder, as `imsl.train`, `find_runs` and `Run.open` return it.

    Args:
        path: The folder.
        config: Its config.yaml.
        record: Its run.json, which is empty while the run is unfinished.
        metrics: By `SPLIT/NAME`.

    >>> import imsl
    >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
    >>> run.status, run.config["system"]
    ('finished', 'majority')
    """

    path: Path
    config: Mapping[str, Any]
    record: Mapping[str, Any]
    metrics: Mapping[str, float]

    @classmethod
    def open(cls, path: str | os.PathLike[str]) -> "Run":
        """Checks the files, and reads all but the predictions, which are read when they are asked for.

        Args:
            path: A run folder.

        >>> import imsl
        >>> from imsl.data.runs import Run
        >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
        >>> Run.open(run.path).status
        'finished'
        """
        path = Path(path).expanduser()
        if not (path / "config.yaml").is_file():
            raise InputError(f"{path} is not a run folder: it has no config.yaml.")
        config = read_config(path)
        record = migrate_record(read_versioned(path / RECORD), config)
        if record.get("status") != "finished":
            return cls(path, config, record, {})
        missing = NAMING_KEYS - config.keys()
        if missing:
            raise DamagedError(f"{path / 'config.yaml'} has no key {min(missing)}. {REPAIR}")
        run = cls(path, config, record, _read_json(path / "metrics.json"))
        run._check_files()
        return run

    def _check_files(self) -> None:
        """Raises unless the run's files have the checksums that its record gives."""
        if "files" not in self.record:
            self._check_counts()
            return
        for name, digest in self.record["files"].items():
            file = self.path / name
            if not file.is_file() or file_digest(file) != digest:
                raise DamagedError(f"{file} is {'not as the job wrote it' if file.exists() else 'missing'}. {REPAIR}")

    def _check_counts(self) -> None:
        """For a record without checksums: each predictions file must have a line for each of its examples."""
        counts = self.record.get("data", {}).get("counts", {})
        with_metrics = {key.partition("/")[0] for key in self.metrics}
        for name in with_metrics.union(self.prediction_names()):
            file = self.path / "predictions" / f"{name}.jsonl"
            if not file.is_file():
                raise DamagedError(f"{file} is missing. {REPAIR}")
            if name not in counts:
                self.predictions(name)  # reading them holds them to the stored accuracy
                continue
            lines = file.read_bytes().count(b"\n")
            if lines != counts[name]:
                raise DamagedError(f"{file} has {lines:,} whole lines for {counts[name]:,} examples. {REPAIR}")

    @property
    def status(self) -> Status:
        return self.record.get("status", "unfinished")

    def prediction_names(self) -> list[str]:
        """Such as `dev` and `test.remove`.

        >>> import imsl
        >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
        >>> run.prediction_names()
        ['dev', 'test']
        """
        return sorted(file.stem for file in (self.path / "predictions").glob("[!.]*.jsonl"))

    def predictions(self, name: str) -> list[Prediction]:
        """The predictions of one split, in the order of its examples.

        Args:
            name: One of `prediction_names`.

        >>> import imsl
        >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
        >>> run.predictions("dev")[0].id
        'dev-001'
        """
        file = self.path / "predictions" / f"{name}.jsonl"
        try:
            with file.open(encoding="utf-8") as lines:
                found = [Prediction.of(json.loads(line)) for line in lines]
        except (ValueError, KeyError, TypeError) as error:
            raise DamagedError(f"{file} is damaged ({error}). {REPAIR}") from error

        right = [prediction.correct for prediction in found if prediction.label is not None]
        stored = self.metrics.get(f"{name}/accuracy")
        if stored is not None and not (right and math.isclose(sum(right) / len(right), stored, abs_tol=1e-6)):
            raise DamagedError(f"{file} does not give the accuracy in metrics.json. {REPAIR}")
        return found

    def to_frame(self, name: str) -> "pandas.DataFrame":
        """A row for each prediction, and a column for each of its fields.

        Args:
            name: One of `prediction_names`.

        >>> import imsl
        >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
        >>> list(run.to_frame("dev"))
        ['id', 'scores', 'prediction', 'label', 'cluster', 'texts', 'correct']
        """
        import pandas

        require_choice("name", name, self.prediction_names())
        rows = ({**p.to_dict(), "correct": None if p.label is None else p.correct} for p in self.predictions(name))
        return pandas.DataFrame(rows)


def find_runs(root: str | os.PathLike[str]) -> list[Run]:
    """Every run folder at or below `root`. One that cannot be opened has the status `damaged`, and no metrics.

    Args:
        root: A folder.

    >>> import imsl
    >>> from imsl.data.runs import find_runs
    >>> run = imsl.train("system=majority", "scale=demo", "logger=csv", "output=example")
    >>> [found.status for found in find_runs("example")]
    ['finished']
    """
    root = Path(root).expanduser()
    if not root.is_dir():
        raise InputError(f"runs: {root} is not a folder.")
    if _is_run(root):
        return [open_anyway(root)]
    runs = []
    for child in sorted(root.iterdir()):
        if child.is_dir() and not child.name.startswith("."):
            runs += find_runs(child)
    return runs


def stages_folder(output: str) -> str:
    """Where the stages of the jobs in `output` go. A stage's own earlier stages lie beside it, and not below."""
    return output if Path(output).name == STAGES else str(Path(output) / STAGES)


def folder_name(name: str, id: str) -> str:
    """The name of a job's run folder: its overrides, and its id."""
    slug = _slug(name)
    if len(slug) <= LONGEST_NAME:
        return f"{slug}-{id}"

    # A long name loses its middle, since a sweep's own keys tend to come last. It always keeps its seed.
    parts = name.split(",")
    seed = "".join(f"_{_slug(part)}" for part in parts if part.startswith("seed="))
    rest = _slug(",".join(part for part in parts if not part.startswith("seed=")))
    half = (LONGEST_NAME - 20) // 2
    if len(rest) > 2 * half:
        rest = f"{rest[:half]}--{rest[-half:]}"
    return f"{rest}{seed}-{id}"


def _slug(name: str) -> str:
    return re.sub(r"[^\w.]+", "-", name.replace(",", "_")).strip("-.")


def is_renamed(folder: Path) -> bool:
    """Whether a run folder has another name than its job gave it, because the user has renamed or copied it."""
    with suppress(InputError, KeyError):
        record = migrate_record(read_versioned(folder / RECORD), {})
        return folder.name != record["folder"]
    return False


def _is_run(folder: Path) -> bool:
    """Whether the folder is one of our runs, even a damaged one."""
    has_results = (folder / "predictions").is_dir() or (folder / RECORD).is_file()
    if not (has_results and (folder / "config.yaml").is_file()):
        return False

    # Other projects too have a config.yaml beside their predictions. So its record, its config or its name must fit.
    with suppress(DamagedError):
        if {"format_version", "status"} <= _read_json(folder / RECORD).keys():
            return True
    with suppress(DamagedError):
        return read_config(folder).keys() >= NAMING_KEYS
    return bool(re.search("-[0-9a-f]{10}$", folder.name))


def open_anyway(folder: Path) -> Run:
    """`Run.open`, except that a damaged run is returned with that status, and with what can still be read."""
    try:
        return Run.open(folder)
    except DamagedError as error:
        config: dict[str, Any] = {}
        record: dict[str, Any] = {}
        with suppress(DamagedError):
            config = read_config(folder)
            record = read_versioned(folder / RECORD)
        return Run(folder, config, record | {"status": "damaged", "error": str(error)}, {})


def status_of(folder: Path) -> Status:
    return open_anyway(folder).status if (folder / "config.yaml").is_file() else "unfinished"


def read_versioned(path: Path) -> dict[str, Any]:
    """A stored JSON object, which is empty if the file does not exist. One of a later format is refused."""
    content = _read_json(path)
    if content.get("format_version", FORMAT_VERSION) > FORMAT_VERSION:
        raise InputError(
            f"{path} has format version {content['format_version']}, and this release reads up to "
            f"{FORMAT_VERSION}. Upgrade imsl to open it."
        )
    return content


def _read_json(path: Path) -> dict[str, Any]:
    if not path.exists():
        return {}
    try:
        content = json.loads(path.read_text(encoding="utf-8"))
    except ValueError:
        content = None
    if not isinstance(content, dict):
        raise DamagedError(f"{path} is damaged: it holds no whole JSON object.")
    return content
