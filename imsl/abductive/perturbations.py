"""Does a scorer read the observations? The context study's removal and shuffling, applied to O1, O2 or both."""

import random
from collections.abc import Sequence
from dataclasses import dataclass, replace

from imsl.abductive.stories import Story
from imsl.config.schema import JobConfig
from imsl.config.targets import foreign_targets
from imsl.data.protocols import Perturbation
from imsl.errors import require_choice


@dataclass(frozen=True)
class ChangeObservations:
    """The order of shuffled words depends on the seed and the observation alone."""

    change: str  # "remove" or "shuffle"
    part: str  # "obs1", "obs2" or "both"

    @property
    def name(self) -> str:
        return f"{self.change}_{self.part}"

    def __call__(self, example: Story, seed: int) -> Story:
        def changed(name: str, text: str) -> str:
            if self.part not in (name, "both"):
                return text
            words = text.split() if self.change == "shuffle" else []
            random.Random(f"{seed}\n{text}").shuffle(words)
            return " ".join(words)

        return replace(example, obs1=changed("obs1", example.obs1), obs2=changed("obs2", example.obs2))


_ALL = [ChangeObservations(change, part) for change in ("remove", "shuffle") for part in ("obs1", "obs2", "both")]
CONDITIONS = {perturbation.name: perturbation for perturbation in _ALL}


def chosen_perturbations(config: JobConfig) -> Sequence[Perturbation[Story]]:
    """Those that `conditions` lists, else those of `perturbation`, else all."""
    if (listed := config.listed_conditions) is not None:
        known = {name: plugin.create() for name, plugin in config.perturbations.items()} | CONDITIONS
        for name in listed:
            require_choice("conditions", name, known)
        return [known[name] for name in listed]
    own = config.perturbation
    if own and foreign_targets(own.to_dict()):
        return [own.create()]
    change = own.name if own else "none"
    require_choice("perturbation", change, ("none", "remove", "shuffle"))
    return [perturbation for perturbation in _ALL if change in ("none", perturbation.change)]
