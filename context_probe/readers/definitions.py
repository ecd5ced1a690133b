"""What idioms mean, from training data alone."""

from collections import Counter, defaultdict

from context_probe.corpora import TRAINING_SPLITS
from context_probe.readers.fnb import read_fnb
from context_probe.readers.impli import read_impli
from context_probe.spans.pairs import locate_named
from imsl.config.types import DataSource
from imsl.data.corpus import Corpus, ProtocolName
from imsl.data.forms import PAIRS


def idiom_definitions(
    *corpora: Corpus, source: DataSource = "real", protocol: ProtocolName = "paper"
) -> dict[str, str]:
    """A meaning for each idiom, by citation form, from the training and validation splits of `corpora`.

    It is the corpus's own definition where there is one, and else the commonest words that replace the idiom in an
    entailed pair. Without `corpora`, FNB and IMPLI are read from `source` under `protocol`.
    """
    corpora = corpora or (read_fnb(source=source, protocol=protocol), read_impli(source=source, protocol=protocol))
    defined: dict[str, Counter[str]] = defaultdict(Counter)
    paraphrased: dict[str, Counter[str]] = defaultdict(Counter)
    for example in (e for corpus in corpora for split in TRAINING_SPLITS for e in corpus.splits[split]):
        if example.idiom and example.meaning:
            defined[example.idiom][example.meaning] += 1
        elif example.idiom and example.form is PAIRS and example.label == 1 and example.has_span:
            # Aligned afresh, because the paper's spans clip the words that a paraphrase shares with its idiom.
            aligned = locate_named(example)
            paraphrased[example.idiom].update(words.lower() for words in aligned.marked(1 - example.idiom_side))
    meanings = {**paraphrased, **defined}
    return {
        idiom: max(sorted(counts), key=lambda meaning: (counts[meaning], len(meaning)))
        for idiom, counts in sorted(meanings.items())
        if counts
    }
