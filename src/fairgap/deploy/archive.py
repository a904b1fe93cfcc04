"""A scikit-learn model as bytes that hold no code, in the skops format."""

import hashlib
import json
import warnings
from collections.abc import Collection
from io import BytesIO
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

import skops.io

from fairgap.errors import InputError, listing
from fairgap.outside import search_in

# Parts of scikit-learn's own models that hold only numbers, beyond those that skops trusts.
_PLAIN_DATA = (
    "numpy.dtype",
    "sklearn.calibration._CalibratedClassifier",
    "sklearn.calibration._SigmoidCalibration",
    "sklearn.compose._column_transformer.make_column_selector",
    "sklearn.ensemble._hist_gradient_boosting.predictor.TreePredictor",
    "sklearn.metrics._dist_metrics.EuclideanDistance64",
    "sklearn.metrics._dist_metrics.ManhattanDistance64",
    "sklearn.neighbors._ball_tree.BallTree",
    "sklearn.neighbors._kd_tree.KDTree",
    "sklearn.neural_network._stochastic_optimizers.AdamOptimizer",
    "sklearn.neural_network._stochastic_optimizers.SGDOptimizer",
    "sklearn.tree._tree.Tree",
    "sklearn.utils._bunch.Bunch",
)
_SCHEMA = "schema.json"


def dumps(model: Any) -> bytes:
    """The same model always gives the same bytes. skops names its parts by their addresses in
    memory and dates them, so they are named by their content instead."""
    written, members = ZipFile(BytesIO(skops.io.dumps(model))), {}

    def renamed(node: dict[str, Any]) -> dict[str, Any]:
        if "__loader__" in node:
            node.pop("__id__", None)
            if "file" in node:
                content, suffix = written.read(node["file"]), node["file"].rpartition(".")[2]
                node["file"] = f"{hashlib.sha256(content).hexdigest()[:20]}.{suffix}"
                members[node["file"]] = content
        return node

    schema, buffer = json.loads(written.read(_SCHEMA), object_hook=renamed), BytesIO()
    with ZipFile(buffer, "w") as archive:
        for name, content in {_SCHEMA: json.dumps(schema).encode(), **members}.items():
            archive.writestr(ZipInfo(name), content, ZIP_DEFLATED, 1)
    return buffer.getvalue()


def untrusted(content: bytes) -> list[str]:
    found: list[str] = skops.io.get_untrusted_types(data=content)
    return found


def loads(content: bytes, trust: Collection[str] = ()) -> Any:
    """A type from any other package could run its code, and must be trusted by name."""
    found = untrusted(content)
    if others := [name for name in found if name not in (*_PLAIN_DATA, *trust)]:
        flags = " ".join(f"--trust {name}" for name in others)
        raise InputError(
            f"Its model holds {listing(others)}, which could run code when loaded. If you trust "
            f"the file, give {flags} (in Python, trust=)."
        )
    search_in(name for name in found if name in trust)
    # Whether another version gives the same scores is checked, not guessed.
    with warnings.catch_warnings(action="ignore"):
        return skops.io.loads(content, trusted=found)
