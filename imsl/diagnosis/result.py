"""What a diagnosis of any kind comes to: a few sentences, its figures, its page, and the files beside that."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import pandas

from imsl.diagnosis.evidence import Row
from imsl.report.exhibit import Exhibit
from imsl.report.outline import Outline
from imsl.report.publish import write_report


@dataclass(frozen=True, eq=False, repr=False)
class DiagnosisResult:
    """What `imsl.diagnose` returns. Its figures are fractions, as in metrics.json, and each interval is a 95% one."""

    _exhibits: Sequence[Exhibit]
    _model_rows: Sequence[Row]
    _example_rows: Sequence[Row]
    _folder: Path

    @property
    def exhibits(self) -> Sequence[Exhibit]:
        """The sections of its page, for a report of your own."""
        return self._exhibits

    @property
    def summary(self) -> str:
        """The sentences that the page opens with, and any doubts about their figures."""
        lead = Outline("", self._exhibits).lead
        assert lead and lead.summary, "every diagnosis has an answer"
        points = [f"{heading} {sentence}" for heading, sentence in lead.summary.points]
        return "\n".join([lead.summary.answer, *points, *lead.doubts])

    @cached_property
    def models(self) -> pandas.DataFrame:
        """By its name, each model's accuracy on the `whole` and the `partial` input, and whether it `reads_context`."""
        return pandas.DataFrame(self._model_rows).set_index("model")

    @cached_property
    def examples(self) -> pandas.DataFrame:
        """The rows of diagnosis.csv."""
        return pandas.DataFrame(self._example_rows)

    def save(self, output: str | os.PathLike[str] | None = None) -> Path:
        """Writes the page, the tables and the CSV files into the folder `output`, and returns the page.

        By default, that folder is the one which the command writes to.
        """
        return write_report(self._exhibits, Path(output or self._folder).expanduser(), "Diagnosis")

    def __repr__(self) -> str:
        return self.summary
