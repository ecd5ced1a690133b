"""The tables, figures and verdicts of the context runs, from their folders. See docs/reference/context-study.md."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache, partial

from context_probe.exhibits import corpus_tables, frequency, grid, removal_claims, seen, verdicts
from context_probe.exhibits.corpus_runs import (
    CORPUS_NAMES,
    SYSTEM_NAMES,
    CorpusRuns,
    by_corpus,
    shuffle_notes,
    variants_of,
)
from context_probe.exhibits.corpus_tables import distribution
from context_probe.exhibits.results import SHARES, Contrast
from imsl.data.forms import NARRATIVE_FIELDS, PAIR_FIELDS
from imsl.data.runs import Run
from imsl.report.catalogue import Catalogue, Entry
from imsl.report.caveats import caveats
from imsl.report.changes import INTACT
from imsl.report.exhibit import Exhibit, Rank, Table
from imsl.report.explorer import Naming
from imsl.report.probes import conditions_exhibit


@dataclass(frozen=True)
class _Listed:
    title: str
    corpora: tuple[str, ...]  # empty if it serves any corpus
    draw: Callable[[CorpusRuns], Exhibit | None]
    system: str | None = None  # the only one that it shows
    optional: tuple[str, ...] = ()  # corpora that are not missed if they have no runs

    def exhibit(self, runs: CorpusRuns) -> Exhibit | None:
        return self.draw(runs) if runs.corpus in self.corpora or not self.corpora else None

    def is_wanted(self, runs: CorpusRuns) -> bool:
        """Without being asked for, an exhibit of the paper appears if it would show one of the paper's systems."""
        systems = [self.system] if self.system else runs.paper_systems
        return not self.corpora or any(model.variant and model.system in systems for model in runs.models)


@lru_cache(maxsize=8)  # the other exhibits share its explorer
def _conditions(runs: CorpusRuns) -> Exhibit:
    models, facts = runs.all_models, runs.facts
    fields = NARRATIVE_FIELDS if facts.get("kind") == "narrative" else PAIR_FIELDS
    naming = Naming(fields, facts.get("label_names", ()))
    notes, subsets = caveats(variants_of(models)), dict(seen.SUBSETS)
    notes += shuffle_notes(models)
    bands = frequency.subsets(runs)
    if bands:
        subsets |= {frequency.subset_name(runs, band): where for band, where in bands.items()}
        notes.append(frequency.source_note(runs))
    setting, rank = runs.describe(models), Rank.SECONDARY  # where the paper's claims are judged, they come first
    return conditions_exhibit(
        "", "", setting, models, naming, notes, runs.data_name, rank, subsets, removal_claims.correction(runs, INTACT)
    )


_IMPLI, _FNB, _BOTH, _ALL = ("impli",), ("fnb",), ("impli", "fnb"), tuple(CORPUS_NAMES)
_REMOVE, _SHUFFLE, _CUT = Contrast(("remove",)), Contrast(("shuffle",)), Contrast(("sentence", "remove"))
_RANDOM_REMOVE = Contrast(("remove_random",), "random")
_RANDOM_CUT = Contrast(("sentence_random", "remove_random"), "random")
_ENTRIES = {
    "table1": _Listed("Table 1: the best share of the context", _FNB, Contrast(SHARES).best_share),
    "table2": _Listed("Table 2: gains from shuffling", _BOTH, _SHUFFLE.gain_table),
    "table3": _Listed("Table 3: words that point to a class", _IMPLI, corpus_tables.indicative_words),
    "table4": _Listed("Table 4: labels by sample length", _IMPLI, partial(distribution, "sample_length")),
    "table5": _Listed("Table 5: labels by idiom length", _IMPLI, partial(distribution, "idiom_length")),
    "table6": _Listed("Table 6: labels by idiom multiplicity", _IMPLI, partial(distribution, "idiom_multiplicity")),
    "table7": _Listed("Table 7: hyperparameters", _ALL, corpus_tables.hyperparameters, optional=("impli", "flute")),
    "table8": _Listed("Table 8: removing the context", _IMPLI, _REMOVE.full_table),
    "table9": _Listed("Table 9: removing the context", _FNB, _CUT.full_table),
    **{
        f"table{number}": _Listed(
            f"Table {number}: {SYSTEM_NAMES[name]} by share kept", _FNB, Contrast(SHARES, system=name).full_table, name
        )
        for number, name in enumerate(("bart", "bart_iekg", "mistral", "mistral_ft", "pier"), 10)
    },
    "table15": _Listed("Table 15: removing the context", ("flute",), _REMOVE.full_table),
    "table16": _Listed("Table 16: shuffling the context", _BOTH, _SHUFFLE.full_table),
    "table17": _Listed("Table 17: random strings for idioms", _IMPLI, _RANDOM_REMOVE.full_table),
    "table18": _Listed("Table 18: random strings for idioms", _FNB, _RANDOM_CUT.full_table),
    "figure2": _Listed("Figure 2: gains without context", _IMPLI, _REMOVE.gain_figure),
    "figure3": _Listed("Figure 3: gains without context", _FNB, _CUT.gain_figure),
    "figure4": _Listed("Figure 4: gains without context, with random strings", _IMPLI, _RANDOM_REMOVE.gain_figure),
    "figure5": _Listed("Figure 5: gains without context, with random strings", _FNB, _RANDOM_CUT.gain_figure),
    "figure6": _Listed("Figure 6: accuracy by idiom frequency", _IMPLI, frequency.accuracy_by_frequency),
    "figure7": _Listed("Figure 7: idiom frequencies", _IMPLI, frequency.histogram),
    "idiomaticity": _Listed("Idiomaticity", _ALL, corpus_tables.idiomaticity),
    "seen": _Listed("Seen in training or not", (), seen.exhibit),
    "grid": _Listed("Training condition × test condition", (), grid.exhibit),
    "claims": _Listed("The paper's claims", _ALL, verdicts.exhibit),
    "conditions": _Listed("All conditions", (), _conditions),
}
_BY_NAME = {f"context-{name}": entry for name, entry in _ENTRIES.items()}
NAMES = tuple(_BY_NAME)
BACKGROUND = {
    "pair": "The task is to say whether one sentence entails another, where one of them has an idiom. "
    "The context is all but the idiom and the words that replace it.",
    "narrative": "The task is to say whether a continuation fits a story that ends in an idiom. "
    "The context is the story around the idiom.",
}


class _ByCorpus(Catalogue[CorpusRuns]):
    def group(self, runs: Iterable[Run]) -> list[CorpusRuns]:
        return sorted(by_corpus(runs), key=lambda group: [*CORPUS_NAMES, group.corpus].index(group.corpus))

    def label(self, exhibit: Exhibit, name: str, group: CorpusRuns, groups: Sequence[CorpusRuns]) -> Exhibit:
        """A name says the corpus if the exhibit serves several, and the setting if the corpus was run in several."""
        entry, scale = _BY_NAME[name], group.setting.scale
        parts = [name] if len(entry.corpora) == 1 else [name, group.corpus]
        about = [group.corpus_name, f"{group.protocol} protocol"]
        summary, background = exhibit.summary, BACKGROUND.get(group.facts.get("kind", ""), "")
        summary = summary and replace(summary, background=f"{background} {summary.background}".strip())
        if len(alike := [other.setting for other in groups if other.corpus == group.corpus]) > 1:
            parts += [group.protocol, scale, group.setting.fingerprint[:6]]
            about += [f"{scale} scale"] * (not group.setting.is_users_data or any(s.scale != scale for s in alike))
            about += [f"data {parts[-1]}"] * any(s.fingerprint != group.setting.fingerprint for s in alike)
            summary = summary and replace(summary, question=f"{summary.question} ({', '.join(about[1:])})")
        examples = ", ".join(about)
        return replace(
            exhibit,
            name="-".join(parts),
            title=f"{entry.title} ({examples})",
            summary=summary,
            explorer=_conditions(group).explorer if any(table.links for table in exhibit.tables) else exhibit.explorer,
            shared_explorer=examples,
        )

    def missing(self, drawn: Mapping[str, Sequence[Exhibit]], groups: Sequence[CorpusRuns]) -> list[Exhibit]:
        """They are listed in a last exhibit."""
        absent, present = [], [group.corpus for group in groups]
        for name, exhibits in drawn.items():
            entry = _BY_NAME[name]
            lacking = [CORPUS_NAMES[corpus] for corpus in entry.corpora if corpus not in (*present, *entry.optional)]
            if lacking or not exhibits:
                absent.append((entry.title, ", ".join(lacking) or "any corpus", f"imsl reproduce experiment={name}"))
        caption = "These were asked for, and none of the runs belongs in them."
        table = Table.of(caption, ["Exhibit", "Has no runs on", "Made by"], absent)
        return [Exhibit("context-missing", "Not drawn", "No runs.", (table,))] if absent else []


CATALOGUE = _ByCorpus({name: Entry(entry.exhibit, entry.is_wanted) for name, entry in _BY_NAME.items()}, of_paper=True)
