"""Ways to take away the context of a marked phrase. Each is a pure function of an example and a seed."""

from imsl.conditions.phrase.keep import Keep
from imsl.conditions.phrase.none import Intact
from imsl.conditions.phrase.random_idiom import RandomIdiom
from imsl.conditions.phrase.remove import Remove
from imsl.conditions.phrase.sentence import Sentence
from imsl.conditions.phrase.shuffle import Shuffle

__all__ = ["Intact", "Keep", "RandomIdiom", "Remove", "Sentence", "Shuffle"]
