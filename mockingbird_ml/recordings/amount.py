"""Whether there is enough to learn from."""

from mockingbird_ml.games.flight import is_vehicle
from mockingbird_ml.problems import Problem
from mockingbird_ml.recordings.recording import Recording

LEAST_SECONDS = 5.0
"""Of flying that is fit to copy."""
LEAST_FRAMES = 20


def too_little(recordings: list[Recording]) -> Problem | None:
    frames = [int(recording.exemplary.sum()) for recording in recordings]
    seconds = sum(count * recording.tick for count, recording in zip(frames, recordings, strict=True))
    since = " since the course was revised" * any(recording.outdated for recording in recordings)
    if recordings and is_vehicle(recordings[0].game) and seconds < LEAST_SECONDS:
        return Problem(
            "too_little",
            f"There is too little flying to learn from: {seconds:.1f} s of the player's own{since}, leaving out the "
            "run-up to crashes. Record one full lap.",
        )
    if sum(frames) < LEAST_FRAMES:
        return Problem(
            "too_little",
            f"There is too little to learn from: {sum(frames)} frames of the player's own{since}. Record more.",
        )
    return None
