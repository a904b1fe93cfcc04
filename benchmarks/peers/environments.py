"""An environment for each peer, since their requirements exclude each other's and fairgap's."""

import subprocess
import sys
import venv
from pathlib import Path

from benchmarks import ROOT

_NUMPY_2 = ("numpy==2.4.6", "scipy==1.17.1")
_NUMPY_1 = ("numpy==1.26.4", "scipy==1.17.1", "pandas==3.0.6")
_SKLEARN = "scikit-learn==1.9.1"

# The peer, then the libraries that its speed depends on.
PINS = {
    "oxonfair": ("oxonfair==0.3", *_NUMPY_2, "pandas==3.1.2", _SKLEARN),
    "aequitas": ("aequitas==1.1.0", *_NUMPY_2, "pandas==2.3.3"),
    "fairlearn": ("fairlearn==0.15.0", *_NUMPY_2, "pandas==3.1.2", _SKLEARN),
    "scikit-learn": (_SKLEARN, *_NUMPY_2),
    "error-parity": ("error-parity==0.3.12", *_NUMPY_1, "cvxpy==1.3.4", _SKLEARN),
    "pysubgroup": ("pysubgroup==0.9.0", *_NUMPY_1, _SKLEARN),
}


def release(peer: str) -> str:
    """The peer's name and version."""
    return PINS[peer][0].replace("==", " ")


def interpreter(library: str) -> Path:
    """The Python that has this library. A peer is installed on first use and when its pins move."""
    if library == "fairgap":
        return Path(sys.executable)
    folder = ROOT / "benchmarks" / ".envs" / library
    python, record = folder / "bin" / "python", folder / "installed.txt"
    wanted = "\n".join([sys.version, *PINS[library]])
    if not (record.exists() and record.read_text() == wanted):
        print(f"Installing {release(library)} ...", file=sys.stderr)
        venv.create(folder, clear=True, symlinks=True, with_pip=True)
        install = [python, "-m", "pip", "install", "--quiet", "--no-compile", *PINS[library]]
        subprocess.run(install, stdout=sys.stderr, check=True)
        record.write_text(wanted)
    return python
