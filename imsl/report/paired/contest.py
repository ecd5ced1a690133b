"""Every figure of a comparison, before any of them is put into a table."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations

from imsl.data.doubts import DOUBT, attributed
from imsl.report.baselines import Baselines
from imsl.report.caveats import ONE_SEED
from imsl.report.chance import ChanceTest
from imsl.report.estimates import Estimate
from imsl.report.paired.columns import cluster_names
from imsl.report.paired.guessing import Guessing
from imsl.report.paired.matching import Matching, match_examples
from imsl.report.paired.measures import ComparedMetric, choose_metric, scoring_name, substitutes
from imsl.report.paired.naming import Names, named, place_of
from imsl.report.paired.pairs import (
    PairedDifference,
    Pairing,
    RankRange,
    from_the_side_of,
    paired_differences,
    rank_ranges,
)
from imsl.report.sources.sheets import AnswerSheet, Scoring, SeenExample, some_of
from imsl.report.statistics import Sample, estimate
from imsl.report.wording import with_condition

BY_ID_ALONE = "Paired by id alone: "  # the start of a note


@dataclass(frozen=True)
class ContestRules:
    """The choices of a comparison. conf/compare.yaml says what each means."""

    metric: str | None = None
    names: Names | None = None
    baseline: str | None = None
    all_pairs: bool = False
    cluster: str | None = None


@dataclass(frozen=True, eq=False)
class Entrant:
    """One system, measured on the examples that all have."""

    sheet: AnswerSheet
    scoring: Scoring
    sample: Sample
    chance_test: ChanceTest | None

    @property
    def name(self) -> str:
        return self.sheet.name

    @cached_property
    def figure(self) -> Estimate:
        return estimate(self.sample)

    @property
    def flags(self) -> list[str]:
        """Its doubts in a few words, and how it stands against chance unless it beats that."""
        flags = list(self.sheet.flags)
        if self.chance_test and not self.chance_test.beats_chance:
            flags.append(self.chance_test.standing.value)
        return flags


@dataclass(frozen=True, eq=False)
class Contest:
    """Systems that are compared under one metric.

    Args:
        matching: Their examples.
        metric: What is compared.
        entrants: In the order of the rows.
        baseline: The one of them that the others are compared with.
        all_pairs: Whether every pair is tested, and not only those with the baseline.
        baselines: What guessing and a constant answer get, if the metric is an accuracy and a source shows that.
        other_notes: About predictions that are not among these.
    """

    matching: Matching
    metric: ComparedMetric
    entrants: Sequence[Entrant]
    baseline: Entrant
    all_pairs: bool
    baselines: Baselines | None
    other_notes: Sequence[str]

    @property
    def examples(self) -> Sequence[SeenExample]:
        return self.matching.examples

    @cached_property
    def best_first(self) -> list[Entrant]:
        return sorted(self.entrants, key=lambda entrant: entrant.sample.mean, reverse=self.metric.higher_is_better)

    @cached_property
    def differences(self) -> list[PairedDifference]:
        """All that are tested. They are one family, so a pair has the same p in every table."""
        if self.all_pairs:
            pairs = list(combinations(self.best_first, 2))
        else:
            pairs = [(entrant, self.baseline) for entrant in self.entrants if entrant is not self.baseline]
        pairings = [Pairing(first.name, second.name, first.sample, second.sample) for first, second in pairs]
        return paired_differences(pairings, self.metric.higher_is_better)

    @cached_property
    def leads(self) -> Mapping[str, PairedDifference]:
        """Each other system less the baseline, by its name."""
        of_baseline = from_the_side_of(self.baseline.name, self.differences)
        return {name: difference.turned() for name, difference in of_baseline.items()}

    @cached_property
    def ranks(self) -> Mapping[str, RankRange]:
        """By name. It is empty unless all pairs are tested."""
        if not (self.all_pairs and self.differences):
            return {}
        return rank_ranges([entrant.name for entrant in self.entrants], self.differences)

    @cached_property
    def setting(self) -> str:
        """What every table says about its figures: the data, the number of examples, the models and the metric."""
        sheets = self.matching.sheets
        clusters = self.baseline.sample.clusters
        facts = {name: [sheet.facts.get(name, "") for sheet in sheets] for name in ("Data", "Split", "Folds")}
        facts["Labelled examples"] = [f"{len(self.examples):,}"]
        facts["Clusters"] = [f"{len(set(clusters)):,}" if clusters else ""]
        facts["Models"] = [sheet.backbone for sheet in sheets]
        facts["Metric"] = [self._metric_text()]

        sentences = []
        for name, values in facts.items():
            given = dict.fromkeys(filter(None, values))
            if given:
                sentences.append(f"{name}: {', '.join(given)}.")
        return " ".join(sentences)

    def _metric_text(self) -> str:
        """It is empty where the heading says it all."""
        parts = []
        for name, systems in substitutes(self.matching.sheets, self.metric).items():
            parts.append(f"but {name} for {some_of(systems, '; ')}")
        if not self.metric.higher_is_better:
            parts.append("of which less is better")
        if not parts and self.metric.name in ("accuracy", "macro_f1", "auc"):
            return ""
        return ", ".join([self.metric.name, *parts])

    @cached_property
    def notes(self) -> tuple[str, ...]:
        """All that a reader must know. The doubts among them start with `DOUBT`."""
        systems = [sheet for sheet in self.matching.sheets if not sheet.is_ensemble]
        notes = [*self.other_notes, *(DOUBT + doubt for doubt in self.matching.doubts)]
        if self.matching.unchecked:
            names = some_of(self.matching.unchecked, "; ")
            notes.append(f"{BY_ID_ALONE}{names}. No label or text shows that the examples are the same.")
        notes += [DOUBT + doubt for doubt in self.metric.doubts(self.examples)]

        names_by_doubt = defaultdict(list)
        for sheet in systems:
            for doubt in sheet.doubts:
                names_by_doubt[doubt].append(sheet.name)
        notes += [attributed(doubt, names, len(systems)) for doubt, names in names_by_doubt.items()]

        for sheet in systems:
            if sheet.condition_file:
                split, _, condition = sheet.condition_file.partition(".")
                notes.append(f"{sheet.name} is scored on {split} {with_condition(condition)}.")
        for sheet in self.matching.sheets:
            notes += sheet.notes
        if len({example.task for example in self.examples}) > 1:
            notes.append("The tasks are pooled, and each example counts once. by=task gives each task's figures.")
        if any(len(sheet.seeds) == 1 for sheet in systems):
            notes.append(ONE_SEED)
        return tuple(dict.fromkeys(notes))

    @property
    def doubts(self) -> tuple[str, ...]:
        return tuple(note for note in self.notes if note.startswith(DOUBT))


def hold_contest(sheets: Sequence[AnswerSheet], rules: ContestRules, notes: Sequence[str] = ()) -> Contest:
    """Names the systems, pairs their examples, and measures each. The differences are tested when they are asked for.

    Args:
        sheets: In the order of the rows.
        rules: What the user has chosen.
        notes: About predictions that are not among `sheets`, such as those of a failed run.
    """
    matching = match_examples(named(sheets, rules.names))
    examples = matching.examples
    metric = choose_metric(matching.sheets, examples, rules.metric)
    ids = tuple(example.id for example in examples)
    clusters = cluster_names(matching, rules.cluster)
    guessing = Guessing.of(examples) if metric.is_accuracy else None

    entrants = []
    for sheet in matching.sheets:
        scoring = sheet.scorings[scoring_name(sheet, metric.name)]
        sample = Sample(metric.values(scoring, examples), sheet.seeds, ids, clusters)
        chance_test = None
        if guessing and scoring.answers is not None:
            chance_test = guessing.test(sample, scoring.answers)
        entrants.append(Entrant(sheet, scoring, sample, chance_test))

    baseline = _baseline(entrants, rules.baseline)
    baselines = guessing.baselines if guessing else None
    return Contest(matching, metric, entrants, baseline, rules.all_pairs, baselines, notes)


def _baseline(entrants: Sequence[Entrant], wanted: str | None) -> Entrant:
    """An ensemble's name holds its system's, so it is the baseline only if it is named in full."""
    if wanted is None:
        return entrants[0]
    eligible = [entrant for entrant in entrants if entrant.name == wanted or not entrant.sheet.is_ensemble]
    return eligible[place_of(wanted, [entrant.name for entrant in eligible], "baseline")]
