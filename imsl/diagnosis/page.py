"""A diagnosis as exhibits: three answers, a data map, the examples behind each answer, and what to try next."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from typing import Any

from matplotlib.figure import Figure as Canvas

from imsl.data.contrast import all_right
from imsl.data.metrics import accuracy
from imsl.data.runs import Prediction
from imsl.diagnosis import answers
from imsl.diagnosis.answers import DiagnosisAnswer
from imsl.diagnosis.evidence import FEWEST_POINTS, Evidence, Row
from imsl.diagnosis.lists import PARTIAL, WHOLE, example_lists
from imsl.diagnosis.next_step import Typed, next_step
from imsl.report.baselines import Baselines
from imsl.report.caveats import caveats
from imsl.report.comparison import label_name, short_name, system_name
from imsl.report.dots import Dot, dot_plot
from imsl.report.exhibit import SPREAD, Cell, Column, Exhibit, Figure, Linked, Rank, Spread, Summary, Table
from imsl.report.explorer import RowList, to_list
from imsl.report.figures import GREY, colour_bar
from imsl.report.mistakes import answers_of_seeds, wrong_groups
from imsl.report.repair_summary import ABOUT_GROUPS
from imsl.report.statistics import Sample

SHOWN, LONGEST_TEXT = 5, 400
MOST_VECTOR_POINTS = 5000  # more would make the page slow to open
ABOUT_BITS = (
    "One bit means that the context doubles the probability of the right label. "
    "A model that is too sure of its mistakes can gain accuracy and lose bits."
)
ABOUT_P = "p is the probability of the right label, by the model of the whole or of the partial input."
SCORES = (
    "whole_probability", "partial_probability", "bits", "changed_share", "answer", "confidence", "variability",
    "cluster",
)  # fmt: skip


@dataclass(frozen=True, eq=False)
class Diagnosis:
    evidence: Evidence
    name: str  # of its exhibit and its CSV file
    typed: Typed

    @cached_property
    def answers(self) -> tuple[DiagnosisAnswer, DiagnosisAnswer, DiagnosisAnswer]:
        evidence = self.evidence
        return answers.needs_context(evidence), answers.reads_context(evidence), answers.reads_rightly(evidence)

    @property
    def conclusion(self) -> str:
        return f"{answers.shortcut(self.evidence).sentence} {answers.conclusion(*self.answers)}"

    @property
    def model_name(self) -> str:
        model, name = self.evidence.model, system_name(self.evidence.model)
        return f"{name}, {short_name(model.backbone)}" if model is self.evidence.whole else name

    @property
    def trained_name(self) -> str:
        return f"system={system_name(self.evidence.whole)} on {short_name(self.evidence.whole.backbone)}"

    @property
    def notes(self) -> list[str]:
        return caveats([self.evidence.whole, self.evidence.model])

    def linked(self, cell: Cell, kind: str) -> Linked:
        """To that of its lists."""
        return to_list(cell, f"{self.name}-{kind}")

    def lists(self, label: str) -> dict[str, RowList]:
        return {f"{self.name}-{kind}": rows for kind, rows in example_lists(self.evidence, label).items()}

    def examples(self) -> tuple[list[str], list[dict[str, Any]]]:
        """The columns and rows of the CSV file."""
        every = [*self.evidence.held_out, *self.evidence.contrasting, *self.evidence.training]
        texts = dict.fromkeys(name for row in every for name in row["texts"])
        return ["split", "id", "label", *SCORES, "phrase", *texts], [row | row["texts"] for row in every]

    def exhibit(self) -> Exhibit:
        evidence = self.evidence
        about = (
            f"Data: {evidence.data['label']}. Split: {evidence.split}, {len(evidence.held_out):,} examples. "
            f"Model: {self.model_name}."
        )
        mapped = [row for row in evidence.training if "confidence" in row]
        caption = _map_caption(mapped)
        notes = [f"{self.name}.csv has every example's scores.", *self.notes]
        if self.answers[0].figure:
            notes.append(ABOUT_BITS)
        if not mapped:
            notes.append(f"There is no data map: training had fewer than {FEWEST_POINTS} steps, or stopped early.")
        if evidence.model is not evidence.whole:
            notes.append(f"The first answer and the data map come from {self.trained_name}, and not from the model.")
        tables = (self._accuracy_table(), *(table for table in self._tables(mapped) if table.rows))
        return Exhibit(
            self.name,
            f"Diagnosis of {evidence.data['label']}",
            about,
            tables,
            (Figure(caption, partial(_draw_map, mapped), (6.0, 3.8), "map"),) if mapped else (),
            notes=tuple(notes),
            summary=self._summary(),
            next_step=next_step(self.answers, evidence, self.typed),
        )

    @cached_property
    def accuracies(self) -> dict[str, Sample]:
        whole, bare = answers.accuracies(self.evidence)
        return {"the whole input": whole, f"{self.evidence.data['partial_input']} alone": bare}

    @cached_property
    def baselines(self) -> Baselines:
        found = Baselines.of(next(iter(self.evidence.pairs[0].values())))
        assert found, "a diagnosis starts only with enough labelled examples"
        return found

    def _summary(self) -> Summary:
        evidence = self.evidence
        dots: dict[str, list[Dot]] = {f"Trained on {name}": [sample] for name, sample in self.accuracies.items()}
        caption = f"Accuracy on {evidence.split}, with its 95% interval."
        if evidence.model is not evidence.whole:
            dots[self.model_name] = [evidence.model.sample(evidence.split, accuracy)]
            caption += f" The first two are {self.trained_name}, which gives the first answer."
        figure = dot_plot(caption, dots, self.baselines)
        return Summary(
            f"Does the model read the context of {evidence.data['label']}?",
            self.conclusion,
            tuple((answer.question, answer.sentence) for answer in self.answers),
            figure,
            self.baselines,
            ABOUT_GROUPS if evidence.contrast else "",
            Rank.SECONDARY,
        )

    def _accuracy_table(self) -> Table:
        named = zip(self.accuracies.items(), (WHOLE, PARTIAL), strict=True)
        rows = ((name, self.linked(Spread.of(sample), kind)) for (name, sample), kind in named)
        columns = ("Trained and tested on", Column.of_accuracy("Accuracy", "", self.baselines))
        return Table.of(f"The accuracy of {self.trained_name}. {SPREAD}", columns, rows, "accuracy")

    def _tables(self, mapped: Sequence[Row]) -> Iterator[Table]:
        """No finding has no examples."""
        needs, reads, rightly = self.answers
        if needs.figure:
            by_bits = sorted((row for row in self.evidence.held_out if "bits" in row), key=lambda row: -row["bits"])
            columns = {"Bits": "bits", "p, whole": "whole_probability", "p, partial": "partial_probability"}
            helped = [row for row in by_bits if row["bits"] > 0][:SHOWN]
            yield _table(f"The context adds most to these examples. {ABOUT_P}", helped, columns, "needs-context")
            easiest = sorted(by_bits, key=lambda row: -row["partial_probability"])[:SHOWN]
            caption = f"The partial input points most to the right label in these examples. {ABOUT_P}"
            yield _table(caption, easiest, columns, "needs-none")
        if reads.figure:
            yield self._unchanged()
        if rightly.figure:
            yield self._wrong_groups()
        if needs.figure:
            hardest = sorted(mapped, key=lambda row: row["confidence"])[:SHOWN]
            caption = f"The training examples with the lowest confidence. Check their labels. {ABOUT_P}"
            yield _table(caption, hardest, {"Confidence": "confidence", "p, partial": "partial_probability"}, "hard")

    def _unchanged(self) -> Table:
        evidence = self.evidence
        rows = [
            (
                self._example(own),
                _text({"texts": evidence.named_texts(swapped.details["texts"])}),
                evidence.answer_name(own.prediction, evidence.model),
            )
            for own, swapped in evidence.unchanged[:SHOWN]
        ]
        caption = "No swap of the context changes the model's answer to these examples."
        return Table.of(caption, ["Example", "With another context", "Answer to both"], rows, "unchanged")

    def _wrong_groups(self) -> Table:
        """The first of those that the explorer lists."""
        model, classes = self.evidence.model, self.evidence.model.classes
        groups = wrong_groups(model.predictions(str(self.evidence.contrast)), all_right)
        rows = [
            (self._example(seeds[0]), label_name(seeds[0].answers, classes), number, answers_of_seeds(seeds, classes))
            for number, group in enumerate(groups[:SHOWN], 1)
            for seeds in group[:SHOWN]
        ]
        in_a_seed = ", in at least one seed" if len(model.finished) > 1 else ""
        caption = f"The model makes a mistake in each of these contrast groups{in_a_seed}."
        return Table.of(caption, ["Example", "Label", "Group", "Answer"], rows, "contrast")

    def _example(self, prediction: Prediction) -> str:
        details = prediction.details
        return _text({"texts": self.evidence.named_texts(details["texts"]), "phrase": details.get("idiom")})


def _text(row: Row) -> str:
    texts = {name: text for name, text in {**row["texts"], "phrase": row.get("phrase")}.items() if text}
    cut = {name: text if len(text) <= LONGEST_TEXT else f"…{text[-LONGEST_TEXT:]}" for name, text in texts.items()}
    return " | ".join(text if name == "text" else f"{name}: {text}" for name, text in cut.items())


def _table(caption: str, rows: Sequence[Row], columns: dict[str, str], name: str) -> Table:
    cells = ((_text(row), row["label"], *map(row.get, columns.values())) for row in rows)
    return Table.of(caption, ["Example", "Label", *columns], cells, name)


def _map_caption(rows: Sequence[Row]) -> str:
    """What the data map shows, and how the examples fare that the partial input does not give away."""
    sentences = [
        f"The data map of {len(rows):,} training examples. Confidence is the mean of the label's probability over "
        "training, and variability is its standard deviation.",
        "The darker an example, the less probable its label is from the partial input.",
    ]
    if any("partial_probability" not in row for row in rows):
        sentences.append("For a grey one, that is not known.")
    hard = [row for row in rows if row.get("partial_probability", 1) < 0.5]
    if hard:
        learnt = sum(row["confidence"] > 0.5 for row in hard)
        sentences.append(
            f"That probability is below one half for {len(hard):,} of them. "
            f"With the whole input, the confidence is above one half for {learnt:,} of those."
        )
    return " ".join(sentences)


def _draw_map(rows: Sequence[Row], canvas: Canvas) -> None:
    axes, size = canvas.subplots(), 14 if len(rows) < 1000 else 5
    # The dark points are the few, so they go on top.
    ordered = sorted(rows, key=lambda row: -row.get("partial_probability", 2))
    x, y, colour = (
        [row.get(key, float("nan")) for row in ordered] for key in ("variability", "confidence", "partial_probability")
    )
    is_bitmap = len(rows) > MOST_VECTOR_POINTS
    points = axes.scatter(x, y, size, colour, vmin=0, vmax=1, linewidths=0, rasterized=is_bitmap, plotnonfinite=True)
    points.set_cmap(points.get_cmap().with_extremes(bad=GREY))
    axes.set(xlabel="Variability", ylabel="Confidence", ylim=(-0.02, 1.02))
    colour_bar(canvas, points, axes, "The partial model's probability of the label")
