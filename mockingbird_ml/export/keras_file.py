"""The network alone, as a Keras model of Dense layers."""

import tempfile
from pathlib import Path

from mockingbird_ml.problems import Problem
from mockingbird_ml.protocol.stdio import hushed_stderr
from mockingbird_ml.runtime.network import Network
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.training.backend import load_keras


def to_keras(pilot: Pilot) -> bytes:
    network = getattr(pilot.policy, "network", pilot.policy)
    if not isinstance(network, Network):
        raise Problem("bad_export", "This pilot is a Q table, and has no network. Export it as .onnx.")
    with hushed_stderr(), tempfile.TemporaryDirectory() as folder:
        keras, _ = load_keras()
        hidden = [keras.layers.Dense(len(biases), "relu") for biases in network.biases[:-1]]
        scores = keras.layers.Dense(len(network.biases[-1]), name="outputs" if len(pilot.game.analogue) else "scores")
        model = keras.Sequential([keras.Input((len(network.weights[0]),)), *hidden, scores], name="pilot")
        model.set_weights([array for layer in zip(network.weights, network.biases, strict=True) for array in layer])
        path = Path(folder) / "pilot.keras"
        model.save(path)
        return path.read_bytes()
