"""What the player did: one Recording type, and a reader for each file format."""

from mockingbird_ml.recordings.amount import too_little
from mockingbird_ml.recordings.fingerprint import fingerprint
from mockingbird_ml.recordings.flight_log import FlightWriter, read_flight, write_flight
from mockingbird_ml.recordings.folder import read_recordings, unknown_times
from mockingbird_ml.recordings.recording import Recording

__all__ = [
    "FlightWriter",
    "Recording",
    "fingerprint",
    "read_flight",
    "read_recordings",
    "too_little",
    "unknown_times",
    "write_flight",
]
