"""Takes the place of PyInstaller's own hook, which collects every module of TensorFlow whether or not it is used."""

import os
import sys
from pathlib import Path

from PyInstaller import isolated


def _load(stand_ins: str) -> tuple[list[str], list[str]]:
    """In a process of its own. Returns the modules that were loaded, many by computed names, and the DLLs checked."""
    import runpy
    import sys

    from mockingbird_ml.training.backend import load_keras

    runpy.run_path(stand_ins)
    _, tensorflow = load_keras()
    packages = ("tensorflow.", "keras.", "ml_dtypes", "optree", "google.")
    modules = [
        name for name in list(sys.modules) if name.startswith(packages) and "__file__" in vars(sys.modules[name])
    ]
    return modules, tensorflow.sysconfig.get_build_info().get("msvcp_dll_names", "").split(",")


def _visual_cpp_runtime(name: str) -> str:
    """Not from PATH, where other programs keep copies too old for TensorFlow."""
    places = [Path(sys.base_prefix), Path(os.environ["SYSTEMROOT"], "System32")]
    return next(str(place / name) for place in places if (place / name).exists())


hiddenimports, _dlls = isolated.call(_load, str(Path(__file__).with_name("stand_ins.py")))
warn_on_missing_hiddenimports = False

# TensorFlow refuses to load without these, which players may lack. PyInstaller misses one that nothing links to.
binaries = [(_visual_cpp_runtime(name), ".") for name in _dlls] if sys.platform == "win32" else []

# AutoGraph reads its own source as it loads, and warns if there is none.
module_collection_mode = {"tensorflow.python.autograph.utils.ag_logging": "pyz+py"}
