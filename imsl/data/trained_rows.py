"""The rows that a model was trained on, as digests. They travel with its weights, so that no figure counts them."""

from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from imsl.data.files import fingerprint, write_json
from imsl.data.runs import FORMAT_VERSION, read_versioned
from imsl.data.text_keys import text_key
from imsl.errors import InputError

TRAINED_ROWS = "trained_rows.json"
RECORDS_ITS_ROWS = "imsl_records_its_rows"  # in the config.json of an export for transformers
UNKNOWN = "The model does not record all the rows that it was trained on, so some of these may be among them."


def row_digest(fields: Iterable[str], candidates: Iterable[str] = ()) -> str:
    """Equal for two rows with the same texts, whatever their labels and the order of their candidates."""
    return fingerprint([[text_key(field) for field in fields if field], sorted(map(text_key, candidates))])


@dataclass(frozen=True)
class TrainedRows:
    digests: frozenset[str] = frozenset()
    is_complete: bool = True  # False where the model, or one that it started from, had no record of them

    def __or__(self, other: "TrainedRows") -> "TrainedRows":
        return TrainedRows(self.digests | other.digests, self.is_complete and other.is_complete)

    @classmethod
    def read(cls, folder: Path) -> "TrainedRows | None":
        """Those that a model's folder records, if it does."""
        file = folder / TRAINED_ROWS
        if not file.is_file():
            return None
        content = read_versioned(file)
        if not isinstance(content.get("rows"), list):
            raise InputError(f"{file} is damaged: it lists no rows.")
        return cls(frozenset(content["rows"]), bool(content.get("complete")))

    def write(self, folder: Path) -> None:
        content = {"format_version": FORMAT_VERSION, "complete": self.is_complete, "rows": sorted(self.digests)}
        write_json(folder / TRAINED_ROWS, content)
