"""Every setting of practice. Each field is also an option of the command, and none depends on the size of rewards."""

from contextlib import suppress
from dataclasses import Field, dataclass, field, fields, replace
from typing import Any

OPTIMIZERS = ("adam", "sgd")
MOST_ITEMS = 8


def _setting(default: Any, least: float, most: float, meaning: str, only: str | None = None) -> Any:
    return field(default=default, metadata={"least": least, "most": most, "meaning": meaning, "only": only})


@dataclass(frozen=True)
class PracticeSettings:
    """A step is one agent's action. These defaults are the network's."""

    discount: float | None = _setting(None, 0, 1, "gamma, to fix it (default: 1 - 1 / the horizon)")
    horizon: int = _setting(100, 2, 1e6, "the most ticks to look ahead; games with short lives get fewer")
    trace: float = _setting(0.6, 0, 1, "lambda: how far back along a life each lesson reaches; 0 is one step")
    rate: float = _setting(0.003, 1e-9, 1, "the learning rate at first")
    last_rate: float = _setting(0.0001, 1e-9, 1, "the learning rate falls no lower than this")
    epsilon: float = _setting(0.3, 0, 1, "the chance of starting a random action, after the burn-in")
    last_epsilon: float = _setting(0.015, 0, 1, "that chance in the end")
    explore_steps: int = _setting(200_000, 1, 1e12, "the steps over which epsilon falls")
    hold: int = _setting(16, 1, 1e6, "the most ticks that a random action is held for")
    burn_in: int = _setting(5_000, 0, 1e12, "random steps at the start")
    learn_from: int = _setting(1_000, 0, 1e12, "the step at which learning starts")
    memory: int = _setting(1_000_000, 1_000, 1e8, "the steps that are kept for replay")
    replay: float = _setting(16.0, 0, 1024, "old steps replayed for each new one; 0 learns each step once, at once")
    guided_steps: int = _setting(100_000, 1, 1e12, "the steps over which the lead passes from --data to the learner")

    widths: tuple[int, ...] = _setting((1, 2, 4, 8), 1, 1e6, "the widths of the grids' cells, in bins", "table")
    grids: int = _setting(8, 1, 64, "the most shifted grids of each width", "table")

    hidden: tuple[int, ...] = _setting((64, 64), 1, 1024, "the sizes of the hidden layers", "network")
    past: int = _setting(1, 0, 64, "past frames in the window", "network")
    knots: int = _setting(32, 2, 256, "marks along each feature's range; 2 only scales the feature", "network")
    batch: int = _setting(256, 1, 4096, "steps in each gradient", "network")
    optimizer: str = field(default="adam", metadata={"meaning": "adam or sgd", "only": "network"})
    focus: int = _setting(3, 1, 8, "steps looked at for each one replayed, to favour the surprising", "network")
    average: float = _setting(0.99, 0, 0.9999, "how much of itself the served network keeps at each lesson", "network")


DEFAULTS = {
    "network": PracticeSettings(),
    "table": PracticeSettings(horizon=200, trace=1.0, rate=0.5, last_rate=0.05, replay=1.0, past=0, focus=1),
}


OPTIONS = [option for option in fields(PracticeSettings) if option.metadata]


def flag(option: Field[Any]) -> str:
    return f"--{option.name.replace('_', '-')}"


def describe(option: Field[Any]) -> str:
    if option.default is None:
        return str(option.metadata["meaning"])
    methods = [option.metadata["only"]] if option.metadata["only"] else DEFAULTS
    values = {method: getattr(DEFAULTS[method], option.name) for method in methods}
    texts = {method: ",".join(map(str, v)) if isinstance(v, tuple) else str(v) for method, v in values.items()}
    return f"{option.metadata['meaning']} ({'; '.join(f'{method}: {text}' for method, text in texts.items())})"


def parse(option: Field[Any], text: str) -> Any:
    """Raises ValueError, whose message says what is allowed."""
    if isinstance(option.default, str):
        if text not in OPTIMIZERS:
            raise ValueError(f"{text!r} is not one of: {', '.join(OPTIMIZERS)}")
        return text
    least, most = option.metadata["least"], option.metadata["most"]
    whole, several = isinstance(option.default, int | tuple), isinstance(option.default, tuple)
    with suppress(ValueError):
        numbers = [float(part) for part in text.split(",")]
        fit = all(least <= number <= most and (number.is_integer() or not whole) for number in numbers)
        if fit and len(numbers) <= (MOST_ITEMS if several else 1):
            return tuple(map(int, numbers)) if several else int(numbers[0]) if whole else numbers[0]
    kind = "a whole number" if whole else "a number (with a decimal point)"
    if several:
        kind = f"up to {MOST_ITEMS} whole numbers, with commas between them,"
    raise ValueError(f"{text!r} is not {kind} from {least:g} to {most:g}")


def choose(method: str, given: dict[str, Any]) -> PracticeSettings:
    """The method's defaults, changed by the settings among `given`. Raises ValueError."""
    changed = [option for option in OPTIONS if option.name in given]
    for option in changed:
        if option.metadata["only"] not in (None, method):
            raise ValueError(f"{flag(option)} is a setting of --method {option.metadata['only']} only")
    return replace(DEFAULTS[method], **{option.name: given[option.name] for option in changed})
