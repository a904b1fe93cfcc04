"""The kinds of table that are audited, and how each route is told about them."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks.scale.measuring import CORES, FAIRGAP, Command, measure, module

THRESHOLD = 0.5


@dataclass(frozen=True)
class Shape:
    title: str
    rows: int = 100_000  # the usual size
    groups: int = 8
    group_type: str = "int64"
    decimals: int | None = None  # of the scores
    weighted: bool = False
    repeated: bool = False  # ten rows a person, under an id that is found unasked
    suffix: str = "parquet"
    features: int = 0  # with any, a model is trained and the scores go unused
    controlled: bool = False  # unless they are controls
    true_label: bool = False
    challengers: int = 0  # more scores
    metric: str | None = None  # of the user's own
    model: str = "logistic"
    tables_only: bool = False  # the library computes every table, and draws nothing
    applied: bool = False  # a policy is applied, in place of an audit

    @property
    def trains(self) -> bool:
        return bool(self.features) and not self.controlled

    @property
    def settings(self) -> dict[str, Any]:
        rule = {} if self.trains else {"decision.threshold": THRESHOLD}
        return rule | ({"audit.metrics.own": self.metric} if self.metric else {})

    @property
    def other_scores(self) -> list[str]:
        return [f"score{number + 2}" for number in range(self.challengers)]

    @property
    def overrides(self) -> list[str]:
        return [f"model={self.model}", *(f"{key}={value}" for key, value in self.settings.items())]

    @property
    def columns(self) -> dict[str, Any]:
        """The columns' roles, by their names in `fairgap.audit` and in the `data` settings."""
        features = [f"x{number}" for number in range(self.features)]
        return {
            "groups": ["group"],
            "label": "label",
            **({"features": features} if self.trains else {"score": "score"}),
            **({"score": ["score", *self.other_scores]} if self.challengers else {}),
            **({"control": features} if self.controlled else {}),
            **({"true_label": "truth"} if self.true_label else {}),
            **({"weight": "weight"} if self.weighted else {}),
        }

    def audit_command(self, path: Path) -> Command:
        flags = []
        for role, names in self.columns.items():
            flag = "group" if role == "groups" else role.replace("_", "-")
            flags += [f"--{flag}={name}" for name in ([names] if isinstance(names, str) else names)]
        return [*FAIRGAP, "audit", path, *flags, *self.overrides, *CORES]


SHAPES = {
    "integers": Shape("8 integer groups"),
    "text": Shape("text groups", group_type="str"),
    "categorical": Shape("categorical groups", group_type="category"),
    "many-groups": Shape("200 groups", groups=200),
    "ties": Shape("tied scores", decimals=2),
    "weights": Shape("weights", weighted=True),
    "repeated": Shape("ten rows a person", repeated=True),
    "three-scores": Shape("three scores", challengers=2),
    "csv": Shape("CSV", group_type="str", suffix="csv"),
    "xlsx": Shape("xlsx", 20_000, group_type="str", suffix="xlsx"),
    "features": Shape("100 features", 10_000, features=100),
    "boosting": Shape("boosted trees, 10 features", 10_000, features=10, model="boosting"),
    "controls": Shape("10 controls", features=10, controlled=True),
    "true-label": Shape("a true label", true_label=True),
    "metric": Shape("a metric of your own", metric="sklearn.metrics.f1_score"),
    "apply": Shape("`apply`", applied=True),
}
# Only some programs use these.
EVERY_SHAPE = SHAPES | {
    f"{groups}-groups": Shape(f"{groups} groups", groups=groups, tables_only=True)
    for groups in (100, 999)
}


def policy_beside(path: Path) -> Path:
    return path.with_suffix(".json")


def input_file(folder: Path, shape: str, rows: int) -> Path:
    """A table of this shape, written on first use."""
    path = folder / f"{shape}-{rows}.{EVERY_SHAPE[shape].suffix}"
    if not path.exists():
        measure(module("generate", shape, str(rows), path))
    return path
