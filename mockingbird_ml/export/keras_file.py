"""A pilot's network as a Keras model, made of Keras's own layers so that it loads in safe mode."""

import tempfile
from pathlib import Path
from typing import Any

from mockingbird_ml.arrays import Floats
from mockingbird_ml.games.flight import FLIGHT
from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.stdio import hushed_stderr
from mockingbird_ml.runtime.encoder import WIDEST
from mockingbird_ml.runtime.follower import Follower
from mockingbird_ml.runtime.hands import LEAST_SHARE, Ladder
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.training.backend import load_keras


def to_keras(pilot: Pilot) -> bytes:
    network = getattr(pilot.policy, "network", pilot.policy)
    if not isinstance(network, Network):
        raise Problem("bad_export", "This pilot is a Q table, and has no network. Export it as .onnx.")
    with hushed_stderr(), tempfile.TemporaryDirectory() as folder:
        keras, _ = load_keras()
        last = "outputs" if len(pilot.game.analogue) else "scores"
        if isinstance(pilot.policy, Follower):
            model = _follower(keras, pilot.policy, last)
        else:
            model = _sequential(keras, network, "pilot", last)
        path = Path(folder) / "pilot.keras"
        model.save(path)
        return path.read_bytes()


def _sequential(keras: Any, network: Network, name: str, last: str) -> Any:
    hidden = [keras.layers.Dense(len(biases), "relu") for biases in network.biases[:-1]]
    outputs = keras.layers.Dense(len(network.biases[-1]), name=last)
    model = keras.Sequential([keras.Input((len(network.weights[0]),)), *hidden, outputs], name=name)
    model.set_weights([array for layer in zip(network.weights, network.biases, strict=True) for array in layer])
    return model


def _follower(keras: Any, follower: Follower, last: str) -> Any:
    """`Follower.press` without a memory. A row is the encoder's inputs, the trim and the game's own features."""
    game, ops = follower.game, keras.ops
    trim = follower.encoder.shape[1]
    own = trim + len(game.controls)
    row = keras.Input((own + len(game.features) - len(FLIGHT.features),), name="inputs")

    def fixed(values: Any, weights: Floats, *biases: Floats) -> Any:
        layer = keras.layers.Dense(weights.shape[1], use_bias=bool(biases), trainable=False)
        layer.build(values.shape)
        layer.set_weights([weights, *biases])
        return layer(values)

    means = _sequential(keras, follower.network, "network", "means")(ops.clip(row[:, :trim], -WIDEST, WIDEST))
    means += row[:, trim:own]
    if follower.reflex:
        means += _sequential(keras, follower.reflex, "reflex", "additions")(row[:, own:])
    ladder, scores = Ladder(game), means[:, :1] * 0.0
    if game.branches:
        sides = [fixed(means, ladder.lines[side].T, ladder.levels[side, :, 0]) for side in (0, 1)]
        scores = fixed(ops.log(ops.maximum(ops.minimum(*sides), LEAST_SHARE)), game.action_parts)
    values = [means[:, column : column + 1] for column in game.analogue.tolist()]
    return keras.Model(row, keras.layers.Concatenate(name=last)([scores, *values]), name="pilot")
