"""Which recordings are the newer. Copies and cloud sync change a file's modification time, so that counts last."""

import re
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from datetime import UTC, datetime
from pathlib import PurePosixPath

from mockingbird_ml.games.flight import is_vehicle
from mockingbird_ml.recordings.recording import Dated, Recording

TIME_IN_A_NAME = re.compile(
    r"(?<!\d)(20\d\d)-?(\d\d)-?(\d\d)[-_T ]?(\d\d)[-.]?(\d\d)[-.]?(\d\d)(?:[-_.](\d{3}))?(?!\d)"
)
"""Such as 20270102-161721-042 from the Unity package, and 2027-01-02_16-17-21_042 from `play`."""


def with_time(recording: Recording, modified: float) -> Recording:
    """Date a recording that does not state its time. A name has no time zone, and is read as UTC on every machine."""
    if recording.recorded is not None:
        return recording
    if found := TIME_IN_A_NAME.search(PurePosixPath(recording.name).name):
        year, month, day, hour, minute, second, thousandths = map(int, found.groups("0"))
        with suppress(ValueError):  # digits that are no date
            time = datetime(year, month, day, hour, minute, second, 1000 * thousandths, UTC)
            return replace(recording, recorded=time.timestamp(), dated=Dated.BY_NAME)
    return replace(recording, recorded=modified, dated=Dated.BY_FILE)


def oldest_first(recordings: list[Recording], first_seen: Mapping[str, float]) -> list[Recording]:
    """They come in order of name. `first_seen` has earlier modification times, by digest, which count over today's."""
    dated = sorted(filter(has_known_time, recordings), key=known_order)
    undated = [
        replace(recording, recorded=first_seen.get(recording.digest, recording.recorded))
        for recording in recordings
        if not has_known_time(recording)
    ]
    if counts := file_counts(undated):
        undated.sort(key=lambda recording: counts[recording.name])
    elif is_vehicle(recordings[0].game):  # in other games nothing follows the newest, so names keep a seed repeating
        undated.sort(key=lambda recording: recording.recorded or 0)
    return undated + dated


def has_known_time(recording: Recording) -> bool:
    return recording.recorded is not None and recording.dated > Dated.BY_FILE


def known_order(recording: Recording) -> tuple[Dated, float]:
    """A key for sorting, on which all recordings without a known time are level."""
    return (recording.dated, recording.recorded or 0) if has_known_time(recording) else (Dated.BY_FILE, 0)


def file_counts(recordings: list[Recording]) -> dict[str, int]:
    """By name, each file's number, if they are counted as in lap-9 and lap-10 with few gaps. Otherwise nothing."""
    found = [re.fullmatch(r"(.*?)(\d{1,9})\)?\.\w+", recording.name) for recording in recordings]
    counts = {match[0]: int(match[2]) for match in found if match}
    one_series = all(found) and len({match[1] for match in found if match}) == 1
    return counts if one_series and max(counts.values()) - min(counts.values()) < 4 * len(counts) else {}


def mark_outdated(recordings: list[Recording]) -> list[Recording]:
    """They come oldest first. The course is at the revision of the player's newest flight."""
    current = next((recording.revision for recording in reversed(recordings) if recording.human.any()), None)
    return [
        recording if recording.revision == current else replace(recording, outdated=True) for recording in recordings
    ]
