"""Rewards that are far more likely a game's slip than its meaning. One of them would swamp all that was learned."""

from collections.abc import Callable

import numpy as np

from mockingbird_ml.arrays import Floats

UNHEARD_OF = 1000
"""Times the largest reward so far."""
BELIEVED_AT = 3
"""A real prize comes again."""


class GlitchFilter:
    def __init__(self, largest: float, warn: Callable[[str], object]) -> None:
        self._largest, self._warn, self._doubted = largest, warn, 0

    def __call__(self, rewards: Floats) -> Floats:
        """The rewards, with 0 for those in doubt."""
        sizes = np.abs(rewards)
        largest = float(sizes.max(initial=0))
        if self._largest and largest > UNHEARD_OF * self._largest:
            doubted = sizes > UNHEARD_OF * self._largest
            self._doubted += int(doubted.sum())
            if self._doubted < BELIEVED_AT:
                self._warn(
                    f"A reward of {rewards[sizes.argmax()]:g} counts as 0, since it is over {UNHEARD_OF:,} times any "
                    "before it. If such rewards keep coming, they are believed."
                )
                return np.where(doubted, 0, rewards)
            self._doubted = 0
        self._largest = max(self._largest, largest)
        return rewards
