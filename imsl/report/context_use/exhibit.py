"""The exhibit that says whether the partial input beats chance, and whether each model reads the context."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from imsl.data.doubts import attributed
from imsl.report.caveats import caveats
from imsl.report.comparison import model_name
from imsl.report.context_use.models import DiagnosedModel
from imsl.report.context_use.shortcut import PartialResult, ShortcutFinding, partial_input_test
from imsl.report.context_use.tables import all_inputs, main_table, tables_of_open_answers
from imsl.report.context_use.verdicts import ContextVerdict, verdict_on
from imsl.report.dots import Dot, dot_plot
from imsl.report.exhibit import Exhibit, Figure, Interval, Summary
from imsl.report.explorer import Naming, explore
from imsl.report.wording import percent_with_interval

NO_OTHER_CONTEXT = "Whether it reads the context is not known, since no example was given another."
ON_WORDY_ANSWERS = (
    "Many answers hold an accepted one among other words, which exact match counts as wrong. "
    "So the verdict goes by whether they hold it. A language model can be asked for shorter ones in its prompt."
)


@dataclass(frozen=True, eq=False)
class ContextUse:
    """The findings on one data set.

    Args:
        models: At least one, all on the same split.
        baselines: Further systems, which were tried on the partial input alone.
    """

    models: Sequence[DiagnosedModel]
    baselines: Sequence[PartialResult] = ()

    @property
    def data_label(self) -> str:
        return str(self.models[0].variant.record["data"]["label"])

    @property
    def setting(self) -> str:
        first = self.models[0]
        return f"Data: {self.data_label}. Split: {first.split}. Labelled examples: {len(first.whole.ids):,}."

    @cached_property
    def verdicts(self) -> dict[DiagnosedModel, ContextVerdict | None]:
        return {model: verdict_on(model) for model in self.models}

    @cached_property
    def shortcut(self) -> ShortcutFinding | None:
        """None if nothing was scored on a partial input."""
        results = []
        for model in self.models:
            test = partial_input_test(
                model.answers.predictions.get(model.partial_condition, {}), model.answers.has_classes
            )
            if test:
                results.append(PartialResult(model.label, test))
        results += self.baselines
        return ShortcutFinding(str(self.models[0].partial_input), results) if results else None

    @cached_property
    def notes(self) -> tuple[str, ...]:
        notes = caveats([model.variant for model in self.models], name_of=model_name)
        wordy = [model.label for model in self.models if model.is_wordy]
        if wordy:
            notes.append(attributed(ON_WORDY_ANSWERS, wordy, len(self.models)))
        return tuple(notes)

    def exhibit(self, name: str) -> Exhibit:
        first = self.models[0]
        tables = [main_table(self.verdicts, self.baselines)]
        if first.is_open:
            tables += tables_of_open_answers(self.models)
        naming = Naming(first.variant.fields, first.variant.classes, "candidate")
        return Exhibit(
            name,
            "The use of context",
            self.setting,
            tuple(tables),
            notes=self.notes,
            explorer=explore([(model.label, model.answers) for model in self.models], naming),
            summary=self.summary,
            is_open=True,
        )

    @cached_property
    def summary(self) -> Summary:
        subject = "does the model" if len(self.models) == 1 else "do the models"
        if self.models[0].is_open:
            question = f"On {self.data_label}, {subject} answer from the passage, or from memory?"
        else:
            question = f"Can {self.data_label} be answered without its context, and {subject} read it?"

        sentences = [self.shortcut.sentence] if self.shortcut else []
        points = []
        for model, verdict in self.verdicts.items():
            figure = percent_with_interval(model.chance_test.accuracy)
            finding = verdict.sentence("") if verdict else f" gets {figure} right. {NO_OTHER_CONTEXT}"
            if len(self.models) == 1 or not self.shortcut:
                sentences.append(model.label + finding)
            else:
                points.append((model.label, finding.strip()))
        return Summary(question, " ".join(sentences), tuple(points), self._figure(), self.models[0].answers.baselines)

    def _figure(self) -> Figure:
        first = self.models[0]
        inputs = all_inputs(self.models)[:3]  # more dots than that would not fit into a row
        rows: dict[str, list[Dot]] = {}
        for model in self.models:
            rows[model.label] = [model.sample(given.conditions) for given in inputs]
        for baseline in self.baselines:
            figure = Interval.of(baseline.test.accuracy)
            rows[baseline.name] = [figure if given.name == "partial" else None for given in inputs]
        measure = "Exact match" if first.is_open else "Accuracy"
        caption = f"{measure} on each input, with its 95% interval."
        return dot_plot(caption, rows, first.answers.baselines, [given.title for given in inputs], measure=measure)
