"""The tables, figures and verdicts of the context study, rebuilt from run folders. See docs/context-exhibits.md."""

from collections import Counter
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from functools import partial

from context_probe.exhibits import claims, corpus_tables, frequency, grid, seen
from context_probe.exhibits.results import SHARES, Contrast
from context_probe.exhibits.study import CORPUS_NAMES, SYSTEM_NAMES, Study, studies, variants_of
from context_probe.records import FIELD_NAMES
from imsl.core.errors import require_choice
from imsl.core.runs import Run
from imsl.report.exhibit import Column, Exhibit, Table
from imsl.report.explorer import Naming
from imsl.report.probes import conditions_exhibit
from imsl.report.variants import caveats

__all__ = ["NAMES", "build"]


@dataclass(frozen=True)
class _Entry:
    title: str
    corpora: tuple[str, ...]  # empty if it serves any corpus
    build: Callable[[Study], Exhibit | None]
    system: str | None = None  # the only one that it shows
    optional: tuple[str, ...] = ()  # corpora that are not missed if they have no runs

    def is_wanted(self, study: Study) -> bool:
        """Without being asked for, an exhibit of the paper appears if it would show one of the paper's systems."""
        systems = [self.system] if self.system else study.paper_systems
        return not self.corpora or any(model.variant and model.system in systems for model in study.models)


def _conditions(study: Study) -> Exhibit:
    models, facts = study.all_models, study.facts
    naming = Naming(FIELD_NAMES[facts.get("kind", "pair")], facts.get("label_names", ()))
    return conditions_exhibit("", "", study.describe(models), models, naming, caveats(variants_of(models)))


_IMPLI, _FNB, _BOTH, _ALL = ("impli",), ("fnb",), ("impli", "fnb"), tuple(CORPUS_NAMES)
_REMOVE, _SHUFFLE, _CUT = Contrast(("remove",)), Contrast(("shuffle",)), Contrast(("sentence", "remove"))
_RANDOM_REMOVE = Contrast(("remove_random",), "random")
_RANDOM_CUT = Contrast(("sentence_random", "remove_random"), "random")
_ENTRIES = {
    "table1": _Entry("Table 1: the best share of the context", _FNB, Contrast(SHARES).best_share),
    "table2": _Entry("Table 2: gains from shuffling", _BOTH, _SHUFFLE.gain_table),
    "table3": _Entry("Table 3: words that point to a class", _IMPLI, corpus_tables.indicative_words),
    **{
        f"table{number}": _Entry(
            f"Table {number}: labels by {key.replace('_', ' ')}", _IMPLI, partial(corpus_tables.distribution, key)
        )
        for number, key in enumerate(("sample_length", "idiom_length", "idiom_multiplicity"), 4)
    },
    "table7": _Entry("Table 7: hyperparameters", _ALL, corpus_tables.hyperparameters, optional=("impli", "flute")),
    "table8": _Entry("Table 8: removing the context", _IMPLI, _REMOVE.full_table),
    "table9": _Entry("Table 9: removing the context", _FNB, _CUT.full_table),
    **{
        f"table{number}": _Entry(
            f"Table {number}: {SYSTEM_NAMES[name]} by share kept", _FNB, Contrast(SHARES, system=name).full_table, name
        )
        for number, name in enumerate(("bart", "bart_iekg", "mistral", "mistral_ft", "pier"), 10)
    },
    "table15": _Entry("Table 15: removing the context", ("flute",), _REMOVE.full_table),
    "table16": _Entry("Table 16: shuffling the context", _BOTH, _SHUFFLE.full_table),
    "table17": _Entry("Table 17: random strings for idioms", _IMPLI, _RANDOM_REMOVE.full_table),
    "table18": _Entry("Table 18: random strings for idioms", _FNB, _RANDOM_CUT.full_table),
    "figure2": _Entry("Figure 2: gains without context", _IMPLI, _REMOVE.gain_figure),
    "figure3": _Entry("Figure 3: gains without context", _FNB, _CUT.gain_figure),
    "figure4": _Entry("Figure 4: gains without context, with random strings", _IMPLI, _RANDOM_REMOVE.gain_figure),
    "figure5": _Entry("Figure 5: gains without context, with random strings", _FNB, _RANDOM_CUT.gain_figure),
    "figure6": _Entry("Figure 6: accuracy by idiom frequency", _IMPLI, frequency.accuracy_by_frequency),
    "figure7": _Entry("Figure 7: idiom frequencies", _IMPLI, frequency.histogram),
    "idiomaticity": _Entry("Idiomaticity", _ALL, corpus_tables.idiomaticity),
    "seen": _Entry("Seen in training or not", (), seen.build),
    "grid": _Entry("Training condition × test condition", (), grid.build),
    "claims": _Entry("The paper's claims", _ALL, claims.build),
    "conditions": _Entry("All conditions", (), _conditions),
}
_BY_NAME = {f"context-{name}": entry for name, entry in _ENTRIES.items()}
NAMES = tuple(_BY_NAME)


def build(runs: Sequence[Run], names: Collection[str] | None = None) -> list[Exhibit]:
    """The named exhibits, once for each corpus, protocol and scale. Runs of other studies are passed over.

    Named exhibits that have no runs are listed in a last exhibit. Without `names`: those that the runs can give.
    """
    for name in names or ():
        require_choice("exhibits", name, NAMES)
    found = sorted(studies(runs), key=lambda study: [*CORPUS_NAMES, study.corpus].index(study.corpus))
    per_corpus = Counter(study.corpus for study in found)
    exhibits, absent = [], []
    for name, entry in _BY_NAME.items():
        if names is not None and name not in names:
            continue
        fitting = [study for study in found if study.corpus in (entry.corpora or [study.corpus])]
        built = {s: exhibit for s in fitting if (names or entry.is_wanted(s)) and (exhibit := entry.build(s))}
        exhibits += [_named(exhibit, name, study, per_corpus[study.corpus] > 1) for study, exhibit in built.items()]
        lacking = [CORPUS_NAMES[corpus] for corpus in entry.corpora if corpus not in (*per_corpus, *entry.optional)]
        if names and (lacking or not built):
            absent.append((entry.title, ", ".join(lacking) or "any corpus", f"imsl reproduce experiment={name}"))
    if absent:
        columns = tuple(map(Column, ("Exhibit", "Has no runs on", "Made by")))
        table = Table("These were asked for, and none of the runs belongs in them.", columns, tuple(absent))
        exhibits.append(Exhibit("context-missing", "Not drawn", "No runs.", (table,)))
    return exhibits


def _named(exhibit: Exhibit, name: str, study: Study, has_rivals: bool) -> Exhibit:
    """A name says the corpus if the exhibit serves several, and the setting if the corpus was run in several."""
    entry, scale = _BY_NAME[name], study.setting.scale
    parts = [name, *([] if len(entry.corpora) == 1 else [study.corpus])]
    parts += [study.protocol, scale, study.setting.fingerprint[:6]] if has_rivals else []
    about = [study.corpus_name, f"{study.protocol} protocol", *([f"{scale} scale"] if has_rivals else [])]
    return replace(exhibit, name="-".join(parts), title=f"{entry.title} ({', '.join(about)})")
