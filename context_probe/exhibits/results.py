"""Accuracy and gains beside the published figures: Tables 1, 2 and 8 to 18, and Figures 2 to 5."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import partial

from matplotlib.figure import Figure as Canvas

from context_probe.exhibits import published
from context_probe.exhibits.corpus_runs import GENERAL, IDIOM_AWARE, SHUFFLE, CorpusRuns, Model, shuffle_notes
from context_probe.exhibits.removal_claims import correction
from imsl.report.changes import BELOW_CONSTANT, INTACT, Change, having, z_test
from imsl.report.exhibit import (
    CONDITION,
    Cell,
    Column,
    Exhibit,
    Figure,
    Interval,
    Linked,
    PValue,
    Spread,
    Table,
    grouped,
)
from imsl.report.figures import COLOURS, GREY, wrapped
from imsl.report.gains import GAIN_COLUMNS, baselines_of, gain_caption, gain_cells, gains_summary
from imsl.report.layout import BELOW
from imsl.report.wording import condition_title

SHARES = tuple(f"keep_{percent}" for percent in range(90, 0, -10))
ON_Z_TEST = "The z-test is the paper's own. It is neither paired nor clustered, so no verdict rests on it."
_PANELS = {"remove": "Without any context", "sentence": "With the idiom's sentence only"}
_PANELS |= {f"{name}_random": f"{title}\n(random strings for idioms)" for name, title in _PANELS.items()}
_KINDS = {
    "Not trained on idioms' meanings": COLOURS[0],
    "Trained on idioms' meanings": COLOURS[1],
    "Not in the paper": GREY,
}


@dataclass(frozen=True)
class Contrast:
    """Each of `conditions` against `baseline`, for one system or for all."""

    conditions: tuple[str, ...]
    baseline: str = INTACT
    system: str | None = None

    def models(self, runs: CorpusRuns) -> list[Model]:
        return [model for model in runs.models if self.system in (None, model.system)]

    @property
    def _baseline_title(self) -> str:
        return "the intact input" if self.baseline == INTACT else f"the condition {self.baseline}"

    def full_table(self, runs: CorpusRuns) -> Exhibit:
        return self._exhibit(runs, [self._accuracies(runs), self._gains(runs, "gains")])

    def gain_table(self, runs: CorpusRuns) -> Exhibit:
        return self._exhibit(runs, [self._gains(runs)])

    def gain_figure(self, runs: CorpusRuns) -> Exhibit:
        caption = f"Gain in accuracy over {self._baseline_title}, with its paired, clustered 95% interval."
        if any(map(self._is_weak, runs.models)):
            caption += f" {BELOW} marks a model that is below the best constant answer before the change."
        lines = sum(len(wrapped(model.label, 30).splitlines()) for model in runs.models)
        figure = Figure(caption, partial(self._draw, runs), (6.5, 1.45 + 0.27 * lines))
        return self._exhibit(runs, [self._gains(runs)], [figure])

    def best_share(self, runs: CorpusRuns) -> Exhibit:
        body: list[tuple[Cell | Linked, ...]] = []
        for model in runs.models:
            changes = {name: change for name in self.conditions if (change := model.answers.change(name))}
            quoted = {c: gain for c in self.conditions if (gain := self.quoted(runs, model, c)[0]) is not None}
            ours: tuple[Cell | Linked, ...] = (None,) * 5
            flags = []
            if changes:
                best = max(changes, key=lambda name: round(changes[name].gain.value, 9))
                change, flags = changes[best], self.flags(model, best)
                _, *tested = gain_cells(
                    change, correction(runs, INTACT).p_values[model.label, best], model.filters(best)
                )
                ours = (_percent(best), model.accuracy_cell(best), *tested, _z_test_cell(change))
            theirs: tuple[Cell, ...] = (None,) * 3
            top = max(quoted, key=quoted.__getitem__, default="")
            if result := published.result(runs.corpus, model.system, top):
                theirs = (_percent(top), result.accuracy, quoted[top])
            body.append((model.label, model.seeds, *ours, *theirs, "; ".join(flags)))
        measured = grouped(["Measured"], "% kept", "gain", "Holm p", "z-test p")
        measured.insert(1, Column.of_accuracy("accuracy", "Measured", baselines_of(runs.models)))
        columns = ("System", "Seeds", *measured, *grouped(["Paper"], "% kept", "accuracy", "gain"), "Flags")
        caption = (
            "The share of the narrative at which each system does best (the larger on a tie), and its gain in points "
            f"with a paired, clustered 95% interval. Holm's p is corrected over {correction(runs, INTACT).family}. "
            f"{ON_Z_TEST} {published.CAPTION}"
        )
        bias = "The best share is chosen on the evaluation set, as in the paper, so its gain is biased upward."
        return self._exhibit(runs, [Table.of(caption, columns, body)], notes=[bias])

    def _exhibit(
        self, runs: CorpusRuns, tables: Sequence[Table], figures: Sequence[Figure] = (), notes: Sequence[str] = ()
    ) -> Exhibit:
        models, strongest_first = self.models(runs), self.conditions[::-1]
        summary = gains_summary(
            runs.data_name, models, strongest_first, correction(runs, self.baseline).p_values, self.baseline
        )
        if summary and figures:
            summary = replace(summary, figure=figures[0])
        notes = [*notes, *published.remarks(runs.corpus)]
        if SHUFFLE in self.conditions:
            notes += shuffle_notes(models)
        return runs.exhibit(models, tables, figures, notes, summary)

    def _accuracies(self, runs: CorpusRuns) -> Table:
        classes = published.CLASS_SIZES[runs.corpus]
        body: list[tuple[Cell | Linked, ...]] = []
        for model in self.models(runs):
            for condition in (self.baseline, *self.conditions):
                whole = model.answers.accuracy(condition)
                quoted = published.result(runs.corpus, model.system, condition)
                filters = model.filters(condition, against=self.baseline)
                cells: list[Cell | Linked] = [
                    len(whole.ids) if whole else None,
                    model.accuracy_cell(condition, against=self.baseline),
                ]
                cells.append(quoted.accuracy if quoted else None)
                for name in classes:
                    own = Spread.of(model.answers.accuracy(condition, having("subset", name)))
                    cells.append(Linked(own, {**filters, "class": name}))
                    cells.append(quoted.by_class[name] if quoted else None)
                flags = [*_own_flags(model, condition), *(quoted.flags if quoted else ())]
                body.append((model.label, condition, model.seeds, *cells, "; ".join(flags)))
        overall = Column.of_accuracy("measured", "all", baselines_of(runs.models)), Column("paper", "all")
        columns = ("System", CONDITION, "Seeds", "Examples", *overall, *grouped(classes, "measured", "paper"), "Flags")
        caption = f"Accuracy in percent: mean ± standard deviation over seeds. {published.CAPTION}"
        return Table.of(caption, columns, body, blocks=(row[1] for row in body))

    def _gains(self, runs: CorpusRuns, name: str = "") -> Table:
        rows = [(model, condition) for model in self.models(runs) for condition in self.conditions]
        p_values, body = correction(runs, self.baseline).p_values, list[tuple[Cell | Linked, ...]]()
        for model, condition in rows:
            change = model.answers.change(condition, self.baseline)
            filters = model.filters(condition, against=self.baseline)
            gain = gain_cells(change, p_values.get((model.label, condition)), filters)
            flags = self.flags(model, condition)
            printed = (published.result(runs.corpus, model.system, name) for name in (self.baseline, condition))
            if any(result and result.flags for result in printed):
                flags.append("the paper's total disagrees with its classes")
            quoted = self.quoted(runs, model, condition)
            body.append((model.label, condition, model.seeds, *gain, _z_test_cell(change), *quoted, "; ".join(flags)))
        measured = (*GAIN_COLUMNS, Column("z-test p", "Gain"))
        columns = ("System", CONDITION, "Seeds", *measured, *grouped(["Paper"], "gain", "z-test p"), "Flags")
        family = correction(runs, self.baseline).family
        caption = f"Gains over {self._baseline_title}. {gain_caption(family)} {ON_Z_TEST} {published.CAPTION}"
        return Table.of(caption, columns, body, name)

    def _is_weak(self, model: Model) -> bool:
        return BELOW_CONSTANT in model.answers.flags(self.baseline)

    def flags(self, model: Model, condition: str) -> list[str]:
        flags = _own_flags(model, condition)
        before = (flag for flag in _own_flags(model, self.baseline) if flag not in flags)
        return flags + [f"{condition_title(self.baseline)}: {flag}" for flag in before]

    def quoted(self, runs: CorpusRuns, model: Model, condition: str) -> tuple[float | None, PValue | None]:
        """The published gain, and the z-test on the published figures."""
        before, after = (published.result(runs.corpus, model.system, name) for name in (self.baseline, condition))
        if before is None or after is None:
            return None, None
        size = sum(published.CLASS_SIZES[runs.corpus].values())
        p_value = z_test(before.accuracy / 100, after.accuracy / 100, size)
        return round(after.accuracy - before.accuracy, 2), PValue(p_value)

    def _draw(self, runs: CorpusRuns, canvas: Canvas) -> None:
        models, handles = runs.models, {}
        panels = canvas.subplots(1, len(self.conditions), sharex=True, sharey=True, squeeze=False)[0]
        for axes, condition in zip(panels, self.conditions, strict=True):
            for position, model in enumerate(models):
                if change := model.answers.change(condition, self.baseline):
                    gain, kind = Interval.of(change.gain), _kind(model)
                    handles[kind] = axes.barh(position, gain.value, 0.6, color=_KINDS[kind])
                    axes.hlines(position, gain.low, gain.high, color="black", linewidth=0.9)
                if remark := _remark(model, condition, self.baseline):
                    place = axes.get_yaxis_transform()
                    axes.text(0.01, position - 0.08, remark, transform=place, color=GREY, fontsize=7.5, va="bottom")
            quoted = [self.quoted(runs, model, condition)[0] for model in models]
            values = [float("nan") if gain is None else gain for gain in quoted]
            [marks] = axes.plot(values, range(len(models)), "D", color="black", markerfacecolor="white", zorder=3)
            axes.axvline(0, color=GREY, linewidth=0.7)
            axes.set(xlabel="Gain in accuracy (points)", title=_PANELS[condition])
            axes.use_sticky_edges = False
            axes.grid(axis="x")
        panels[0].set_yticks(range(len(models)), [wrapped(m.label, 30) + BELOW * self._is_weak(m) for m in models])
        panels[0].set_ylim(len(models) - 0.4, -0.6)
        canvas.legend([*handles.values(), marks], [*handles, "Paper (full-size)"], loc="outside upper right", ncols=2)


def _z_test_cell(change: Change | None) -> PValue | None:
    return PValue(change.z_test) if change else None


def _own_flags(model: Model, condition: str) -> list[str]:
    is_absent = model.variant and model.variant.finished and condition not in model.answers.predictions
    return ["not evaluated"] if is_absent else model.answers.flags(condition)


def _remark(model: Model, *conditions: str) -> str:
    """What stands in a figure where a bar is absent or misleading."""
    if not (model.variant and model.variant.finished):
        return model.seeds
    flags = (flag for condition in conditions for flag in _own_flags(model, condition))
    return next((flag.partition(":")[0] for flag in flags if not flag.endswith(("left out", BELOW_CONSTANT))), "")


def _kind(model: Model) -> str:
    general, aware, other = _KINDS
    return general if model.system in GENERAL else aware if model.system in IDIOM_AWARE else other


def _percent(condition: str) -> int:
    return int(condition.removeprefix("keep_"))
