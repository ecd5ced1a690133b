"""Does a scorer read the observations? The context study's removal and shuffling, applied to O1, O2 or both."""

import random
from collections.abc import Mapping, Sequence
from dataclasses import replace

from imsl.abductive.stories import Story
from imsl.core.build import Config
from imsl.core.errors import require_choice

CONDITIONS = tuple(f"{change}_{part}" for change in ("remove", "shuffle") for part in ("obs1", "obs2", "both"))


def perturb(story: Story, condition: str, seed: int) -> Story:
    """The order of shuffled words depends on the seed and the observation alone."""
    change, _, part = condition.partition("_")

    def changed(name: str, text: str) -> str:
        if part not in (name, "both"):
            return text
        words = text.split() if change == "shuffle" else []
        random.Random(f"{seed}\n{text}").shuffle(words)
        return " ".join(words)

    return replace(story, obs1=changed("obs1", story.obs1), obs2=changed("obs2", story.obs2))


def chosen_conditions(config: Config) -> Sequence[str]:
    """Those that `conditions` lists, else those of `perturbation`, else all."""
    require_choice("idiom", config["idiom"], ("kept",))
    if (listed := config["conditions"]) is not None:
        return listed if isinstance(listed, list) else [listed]
    change = config["perturbation"]["name"]
    require_choice("perturbation", change, ("none", "remove", "shuffle"))
    return [condition for condition in CONDITIONS if change == "none" or condition.startswith(change)]


def under_conditions(
    splits: Mapping[str, tuple[Story, ...]], conditions: Sequence[str], seed: int
) -> dict[str, tuple[Story, ...]]:
    """Each split intact, and as `SPLIT.CONDITION` under each condition."""
    result = dict(splits)
    for condition in conditions:
        require_choice("conditions", condition, CONDITIONS)
        result |= {
            f"{name}.{condition}": tuple(perturb(row, condition, seed) for row in rows) for name, rows in splits.items()
        }
    return result
