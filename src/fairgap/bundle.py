"""Where the Snakefile, its rules, profiles and config are."""

from pathlib import Path

PACKAGE = Path(__file__).resolve().parent

# A wheel carries them inside the package; a checkout has them at its top.
BUNDLE = PACKAGE / "bundled" if (PACKAGE / "bundled").is_dir() else PACKAGE.parents[1]
SHIPPED_CONFIG = BUNDLE / "config"
SNAKEFILE = str(BUNDLE / "Snakefile")
