"""Stories and choices as questions to a language model."""

from collections.abc import Sequence

from imsl.abductive.config import StoryConfig
from imsl.abductive.stories import OBSERVATIONS, Story
from imsl.abductive.task import StoryTask
from imsl.prompting.likelihood import LikelihoodConfig, LikelihoodTask
from imsl.prompting.server import ServedConfig, ServerTask
from imsl.prompting.task import PromptedConfig, PromptedTask
from imsl.prompting.templates import Question, Wording

# A story is scored by all that follows its start, since a hypothesis must also explain the end.
OF_STORIES = Wording("{obs1}", "{option} {obs2}", "Beginning: {obs1}\nEnd: {obs2}\nWhat happened in between?")


class PromptedStoryConfig(PromptedConfig, StoryConfig):
    pass


class PromptedStories(PromptedTask, StoryTask):
    config: PromptedStoryConfig

    def question(self, example: Story) -> Question:
        fields = dict(zip(self.data.corpus.fields, (example.obs1, example.obs2), strict=False))
        if list(fields) == ["context"]:  # which may have been a column named question
            fields["question"] = example.obs1
        return Question(fields, example.hypotheses, example.label)

    @property
    def wording(self) -> Wording:
        if (fields := self.data.corpus.fields) == OBSERVATIONS:
            return OF_STORIES
        asked = "\n".join(f"{{{field}}}" for field in fields)
        return Wording(f"{asked}\nAnswer:", "{option}", asked, has_blanks=True)

    @property
    def training_examples(self) -> Sequence[Story]:
        return self.data.corpus.train

    def unused_keys(self) -> dict[str, str]:
        unused = dict.fromkeys(["nli", "stories"], "the model reads the prompt")
        return super().unused_keys() | unused | {"prompt.words": "the options are the candidates"}


class StoryLikelihoodConfig(LikelihoodConfig, PromptedStoryConfig):
    pass


class StoryServedConfig(ServedConfig, PromptedStoryConfig):
    pass


class StoryLikelihoodTask(LikelihoodTask, PromptedStories):
    """`system=likelihood` on a choice: a language model answers with the option that it finds likeliest.

    Args:
        config: The job's config.
        saved: Is not used, since the job trains nothing.

    >>> task_of("system=likelihood", f"model={tiny('gpt2')}", "data=art", "scale=demo").replies
    False
    """

    config: StoryLikelihoodConfig


class StoryServerTask(ServerTask, PromptedStories):
    """`system=server` on a choice: a language model behind a server answers in words.

    Args:
        config: The job's config.
        saved: Is not used, since the job trains nothing.

    >>> task_of("system=server", "server.url=http://localhost/v1", "model=x", "data=art", "scale=demo").replies
    True
    """

    config: StoryServedConfig
