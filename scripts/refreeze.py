"""Freeze the reference study's tables again: python scripts/refreeze.py "THE METHOD THAT CHANGED".

Run it after `make run`, and commit the file together with that change of method.
"""

import sys

from fairgap.bundle import BUNDLE, SHIPPED_CONFIG
from fairgap.pipeline.finished import Finished
from fairgap.pipeline.golden import FROZEN_REFERENCE, frozen_text
from fairgap.provenance import package_hash

TOLERANCE = 1e-6


def main(method: str) -> None:
    run = Finished.open(BUNDLE / "results" / "reference")
    if run.provenance["code"] != package_hash():
        sys.exit("results/reference is from other code. Run `make run` first.")
    names = [name for name, spec in run.specs.items() if spec.compared]
    text = frozen_text(
        run, names, TOLERANCE, f"The reference study's tables. Last moved by: {method}"
    )
    (SHIPPED_CONFIG / "golden" / FROZEN_REFERENCE).write_text(text, "utf-8")


if __name__ == "__main__":
    if len(sys.argv) != 2:
        sys.exit(__doc__)
    main(sys.argv[1])
