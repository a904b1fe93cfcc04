"""A study's error pockets."""

from fairgap.study.study import Study
from fairgap.tables import Table


def pocket_tables(study: Study) -> dict[str, Table]:
    """pockets, pocket_search, declared_pockets, error_map and confident_errors."""
    return {}
