"""The one Keras loop. Cloning, recovery and practice each give it a loss."""

from collections.abc import Callable
from typing import Any

from mockingbird_ml.training.backend import load_keras


def new_optimizer(model: Any, name: str = "adam", clip: float | None = None) -> Any:
    """Adam, or else plain SGD. `clip` is the longest gradient."""
    keras, _ = load_keras()
    if name == "adam":
        optimizer = keras.optimizers.Adam(beta_2=0.99, global_clipnorm=clip)
    else:
        optimizer = keras.optimizers.SGD(global_clipnorm=clip)
    optimizer.build(model.trainable_variables)
    return optimizer


def descend(model: Any, optimizer: Any, loss: Callable[[Any], Any], rates: Any, decay: Any = None) -> None:
    """A gradient step on `loss(index)` for each of the rates. Inside a `tf.function`, they are all one call.

    `decay` is decoupled weight decay, as in AdamW, of the kernels alone.
    """
    _, tf = load_keras()
    variables = model.trainable_variables

    def step(index: Any) -> Any:
        with tf.GradientTape() as tape:
            error = loss(index)
        optimizer.learning_rate.assign(rates[index])
        optimizer.apply(tape.gradient(error, variables))
        for kernel in () if decay is None else variables[::2]:
            kernel.assign(kernel * (1 - decay * rates[index]))
        return (index + 1,)

    tf.while_loop(lambda index: index < tf.size(rates), step, (0,))


def assign(variables: list[Any], values: list[Any]) -> None:
    for variable, value in zip(variables, values, strict=True):
        variable.assign(value)
