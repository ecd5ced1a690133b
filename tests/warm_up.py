"""The tests' fork server imports this, so that its hundreds of short jobs need not each fill these caches."""

import transformers.models.bert.modeling_bert  # noqa: F401
from transformers.conversion_mapping import get_checkpoint_conversion_mapping

from imsl.config.code import code_digest

get_checkpoint_conversion_mapping("bert")
code_digest(["imsl.abductive.task.RankingTask", "imsl.abductive.art.read_art"])
