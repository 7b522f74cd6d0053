"""What goes into the frozen build, and what stays out."""

import ast
import pkgutil
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
PACKAGE = ROOT / "mockingbird_ml"

DEVELOPERS_COMMANDS = ["demo", "export", "play", "report"]

# Keras, TensorFlow, SciPy and rich mention these, but do without them for all that we ask.
UNUSED = [
    *("grpc", "h5py", "matplotlib", "PIL", "psutil", "requests", "tensorboard"),
    *("hypothesis", "markdown_it", "pkg_resources", "pydoc_data", "pygments", "pytest", "setuptools"),
    *("keras.src.backend.jax", "keras.src.backend.numpy", "keras.src.backend.openvino", "keras.src.backend.torch"),
    *("scipy.fft", "scipy.integrate", "scipy.interpolate", "scipy.io", "scipy.optimize", "scipy.signal", "scipy.stats"),
    *("tensorflow.lite", "tensorflow.python.profiler.internal._pywrap_profiler_plugin"),
    *("_bz2", "_curses", "_lzma", "_sqlite3", "_uuid", "readline", "tkinter"),
]

# The package names its API for type checkers, which would draw in all that trains.
NOT_FOR_SERVING = ["mockingbird_ml.api", "charset_normalizer", "numpy.f2py", "ssl", "_hashlib"]

# Every Linux desktop has its own. The building machine's would refuse to load on an older one.
LEFT_TO_LINUX = ["libgcc_s.so.1", "libstdc++.so.6"]


def left_out(serve_only: bool) -> list[str]:
    return UNUSED + (NOT_FOR_SERVING if serve_only else [])


def commands(serve_only: bool) -> list[str]:
    """They are imported by name, which PyInstaller cannot see. From them it finds the rest of the package."""
    every = [module.name for module in pkgutil.iter_modules([str(PACKAGE / "commands")])]
    names = ["serve"] if serve_only else [name for name in every if name not in DEVELOPERS_COMMANDS]
    return [f"mockingbird_ml.commands.{name}" for name in names]


def data_files() -> list[tuple[str, str]]:
    """Each of the package's own, and the folder that it goes to."""
    data = [path for path in PACKAGE.rglob("*.*") if path.suffix not in (".py", ".pyc", ".typed")]
    return [(str(path), str(path.parent.relative_to(ROOT))) for path in data]


def refuse_unused_imports(source: Path) -> None:
    """Else one of our modules could import what is left out, and fail only on a player's computer."""
    unused = tuple(f"{name}." for name in UNUSED)
    for node in ast.walk(ast.parse(source.read_bytes())):
        if isinstance(node, ast.Import | ast.ImportFrom):
            parent = f"{node.module}." if isinstance(node, ast.ImportFrom) else ""
            for name in (parent + alias.name for alias in node.names):
                if f"{name}.".startswith(unused):
                    raise SystemExit(f"{source} imports {name}. Take it off UNUSED in build_scripts/contents.py.")
