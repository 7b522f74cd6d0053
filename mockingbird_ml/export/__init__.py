"""A pilot as a file to take away: ONNX for ML-Agents, `.keras` for the network itself, or a `.pilot` of its own."""

from dataclasses import replace
from pathlib import Path

from mockingbird_ml.problems import Problem
from mockingbird_ml.runtime.pilot import Pilot
from mockingbird_ml.store.atomic import write_whole
from mockingbird_ml.store.pilot_file import save_copy


def export(
    pilot: Pilot, out: Path, obedience: float | None = None, as_recorded: bool = False, name: str | None = None
) -> None:
    """The end of `out`'s name chooses the format."""
    if name and out.suffix.lower() != ".pilot":
        raise Problem("bad_export", "Only a .pilot file holds a name. Leave it out.")
    match out.suffix.lower():
        case ".pilot":
            if as_recorded:
                raise Problem("bad_export", "A .pilot file has no tensors to fit to an agent. Leave out --as-recorded.")
            save_copy(replace(pilot, obedience=obedience or pilot.obedience), out, name)
        case ".onnx":
            from mockingbird_ml.export.onnx_file import to_onnx

            write_whole(out, to_onnx(pilot, obedience or pilot.obedience, as_recorded))
        case ".keras":
            if obedience or as_recorded:
                raise Problem("bad_export", "A .keras file holds the network alone. Leave out the options for ONNX.")
            from mockingbird_ml.export.keras_file import to_keras

            write_whole(out, to_keras(pilot))
        case _:
            raise Problem("bad_export", f"The name {out.name} chooses no format. End it in .onnx, .keras or .pilot.")
