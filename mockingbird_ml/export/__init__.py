"""A pilot as a file that other programs run: ONNX for Unity, and `.keras` for the network itself."""

from pathlib import Path

from mockingbird_ml.problems import Problem, writing_to
from mockingbird_ml.runtime.pilot import Pilot


def export(pilot: Pilot, out: Path, obedience: float | None = None, as_recorded: bool = False) -> None:
    """The end of `out`'s name chooses the format."""
    match out.suffix.lower():
        case ".onnx":
            from mockingbird_ml.export.onnx_file import to_onnx

            contents = to_onnx(pilot, obedience or pilot.obedience, as_recorded)
        case ".keras":
            if obedience or as_recorded:
                raise Problem("bad_export", "A .keras file holds the network alone. Leave out the options for ONNX.")
            from mockingbird_ml.export.keras_file import to_keras

            contents = to_keras(pilot)
        case _:
            raise Problem("bad_export", f"The name {out.name} chooses no format. End it in .onnx or .keras.")
    with writing_to(out):
        out.parent.mkdir(parents=True, exist_ok=True)
        out.write_bytes(contents)
