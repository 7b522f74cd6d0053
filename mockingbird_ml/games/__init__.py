"""What a game is: its features, its stepped and analogue controls, and the numbering of its actions."""

from mockingbird_ml.games.game import Control, Feature, Game
from mockingbird_ml.games.sameness import difference

__all__ = ["Control", "Feature", "Game", "difference"]
