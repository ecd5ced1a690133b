"""The tests' fork server imports this, so that its hundreds of short jobs need not each fill this cache."""

import transformers.models.bert.modeling_bert  # noqa: F401
from transformers.conversion_mapping import get_checkpoint_conversion_mapping

get_checkpoint_conversion_mapping("bert")
