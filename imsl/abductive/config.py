"""The keys of the choice study. conf/study/abductive.yaml says what each means."""

from typing import Annotated, Literal

from pydantic import Field

from imsl.config.schema import JobConfig
from imsl.config.types import Amount, Component, Count, Section


class StoriesConfig(Section):
    unit: Literal["story", "row"] = "story"
    max_hypotheses: Annotated[Count, Field(ge=2)] = 22
    max_stories: Count | None = None
    max_rows: Count | None = None
    truncate: Literal["longest", "hypothesis"] = "longest"
    encoding: Literal["story", "question"] = "story"


class NliConfig(Section):
    enabled: Literal["auto", True, False] = False
    hypothesis: Literal["hypothesis", "obs2"] = "obs2"
    weight: Amount = 0.25


class StoryConfig(JobConfig):
    stories: StoriesConfig = StoriesConfig()
    nli: NliConfig = NliConfig()
    idiom: Literal["kept"] = "kept"  # a story has none to replace
    # Whether the model reads a sentence with each candidate in its blank. A job sets it if its data has blanks, and
    # a saved model keeps it, so that it gets the input that it was trained with.
    fills_blanks: bool = False


class RankingConfig(StoryConfig):
    head: Component
    loss: Component
