"""Facts about a corpus that need no model. A run stores them as `corpus.json`, so that reports need no corpus."""

from typing import Any

from context_probe.analysis import labels, usage
from imsl.config.schema import JobConfig
from imsl.data.corpus import Corpus
from imsl.data.runs import FORMAT_VERSION


def facts_for_run(corpus: Corpus, config: JobConfig) -> dict[str, Any]:
    """`describe`, with the paths that a job's config gives."""
    magpie_path = getattr(config.data, "magpie_path", None)
    return describe(corpus, config.data.path, magpie_path, config.frequency_path)


def describe(
    corpus: Corpus, corpus_path: str | None = None, magpie_path: str | None = None, frequency_path: str | None = None
) -> dict[str, Any]:
    """The content of `corpus.json`, about the labelled examples of the headline split.

    `corpus_path` and `magpie_path` say where MAGPIE is, as for the corpus's reader. `frequency_path` names
    a table with the columns `idiom` and `count`; without it, frequencies are the paper's COCA counts for
    IMPLI, and else counts in MAGPIE.
    """
    examples = [example for example in corpus.splits[corpus.headline] if example.label is not None]
    return {
        "format_version": FORMAT_VERSION,
        "name": corpus.name,
        "protocol": corpus.protocol,
        "kind": corpus.form.name.removesuffix("s"),
        "label_names": corpus.label_names,
        "headline": corpus.headline,
        "labelled": len(examples),
        "indicative_words": labels.indicative_words(examples, corpus.label_names),
        **labels.distributions(examples),
        **usage.of_idioms(corpus, examples, corpus_path, magpie_path, frequency_path),
    }
