"""Checkpoints, and the model folder that holds them."""

import os
from pathlib import Path


def usual_model_folder(data: Path) -> Path:
    return (data.parent if os.path.isfile(data) else data) / "model"  # noqa: PTH113 - this one never raises
