"""Open questions as prompts. They have no options, and the model writes its answer itself."""

from functools import cached_property

from imsl.data.corpus import Corpus
from imsl.data.examples import Example
from imsl.data.open_questions import OpenQuestion
from imsl.prompting.templates import Prompter, Question, Wording
from imsl.systems.prompts import PromptedConfig, Prompts

TO_CONTINUE = "{context}\n\nQuestion: {question}\nAnswer:"
# A chat model would reply with a sentence, which is no exact match.
TO_REPLY_TO = "{context}\n\nQuestion: {question}\nGive only the answer, in as few words as possible."
UNWRITTEN = "I"  # stands where the model's answer will. It is one token, and the model never sees it


class OpenPrompts(Prompts):
    """A solved example shows its first accepted answer."""

    @cached_property
    def prompter(self) -> Prompter:
        template = TO_REPLY_TO if self.replies or self.settings.chat else TO_CONTINUE
        usual = Wording(template, "{option}", template)
        return Prompter.of(self.settings, usual, self._solved_examples(), must_list=False)

    def _as_given(self, example: Example, is_solved: bool = False) -> Question:
        fields = {**example.fields, "context": example.fields["passage"]}
        if is_solved and isinstance(example, OpenQuestion):
            return Question(fields, example.accepted[:1], label=0)
        # An attribution asks how likely a given answer is.
        return Question(fields, example.candidates or (UNWRITTEN,))


def prompts_for(config: PromptedConfig, corpus: Corpus, replies: bool) -> Prompts:
    """Those that suit the corpus's shape. The arguments are as for `Prompts`."""
    return OpenPrompts(config, corpus, replies) if corpus.shape == "open" else Prompts(config, corpus, replies)
