"""The command line's grammar and help. It imports nothing slow."""

import argparse
import csv
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NoReturn

from fairgap.criteria import CRITERIA
from fairgap.errors import InputError, choices

_ABOUT = "Audit how a classifier treats groups of people."
_EXAMPLES = {
    "run": """\
  fairgap run                                    # reproduce and check the reference study
  fairgap run seed=7 data.n=20000 model=boosting
  fairgap run seed='range(0,100)' data.n=2000,20000 data.prevalence=0.02,0.1
  fairgap run experiment=seeds -- --dry-run      # after --, arguments for Snakemake""",
    "audit": """\
  fairgap audit loans.csv --group sex --label repaid --score score --threshold 600
  fairgap audit hiring.csv --group sex --group race --decision hired --count people
  fairgap audit loans.csv --group sex --label repaid --features income,age model=boosting""",
    "apply": "  fairgap apply results/loans/policies/equalized_odds.json new.csv --out done.csv",
    "table": "  fairgap table results/loans ratios --out ratios.xlsx",
    "diff": "  fairgap diff results/loans results/loans-again  # what changed, and why",
    "freeze": "  fairgap freeze results/loans                   # later runs must match this one",
}
_STATUS = (
    "exit status: 0 done, 1 a gate, alarm, golden check or diff failed, 2 bad input, 3 any other "
    "fault"
)


class _Once(argparse.Action):
    """Stores a flag's value, and refuses a second."""

    def __call__(self, parser: Any, found: Any, value: Any, flag: str | None = None) -> None:
        if flag and flag in vars(found).setdefault("_typed", []):
            raise InputError(f"{flag} is given twice. It takes one value.")
        vars(found).setdefault("_typed", []).append(flag)
        setattr(found, self.dest, value)


class _Parser(argparse.ArgumentParser):
    def __init__(self, *args: Any, **options: Any) -> None:
        super().__init__(*args, **options)
        self.register("action", None, _Once)

    def error(self, message: str) -> NoReturn:
        raise InputError(f"{message}. See: {self.prog} --help")


def _names(text: str) -> list[str]:
    """A name that holds a comma stands in double quotes."""
    (names,) = csv.reader([" ".join(text.splitlines())], skipinitialspace=True)
    return [name.strip() for name in names if name.strip()]


def _threshold(text: str) -> float | str:
    try:
        return text if text == "median" else float(text)
    except ValueError:
        raise argparse.ArgumentTypeError(f"{text!r} is neither a number nor 'median'") from None


def _tolerance(text: str) -> float:
    with suppress(ValueError):
        if 0 <= float(text) < 1:
            return float(text)
    raise argparse.ArgumentTypeError(f"{text!r} is not a number of at least 0 and under 1")


def _cores(text: str) -> int:
    if text != "all" and not (text.isdecimal() and int(text)):
        raise argparse.ArgumentTypeError(f"{text!r} is neither a whole number over 0 nor 'all'")
    if text != "all":
        return int(text)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _running() -> argparse.ArgumentParser:
    """The flags that change where and how a run happens, but not its results."""
    parser = _Parser(add_help=False, allow_abbrev=False)
    add = parser.add_argument_group("running").add_argument
    add("--out", type=Path, metavar="DIR", help="the run's folder (default: under results/)")
    add("--cores", type=_cores, default="all", metavar="N", help="jobs at once (default: all)")
    add("--slurm", action="store_true", help="submit the jobs to SLURM")
    add("--verbose", action="store_true", help="show Snakemake's own output")
    add(
        "--save",
        metavar="NAME",
        help="keep the settings as config/experiment/NAME.yaml, and run it",
    )
    return parser


def _values(about: str, form: str = "VALUE") -> dict[str, Any]:
    return {"action": "append", "metavar": form, "help": f"{about} (repeatable)"}


def _file_flags(add: Callable[..., Any]) -> None:
    add("--unknown", **_values("a blank; without COL, in the group columns", "[COL=]VALUE"))
    add("--known", **_values("no blank, though it looks like one", "[COL=]VALUE"))
    add("--sheet", metavar="NAME", help="the sheet of a workbook")
    add("--header", type=_names, metavar="A,B,...", help="column names for a file without them")
    add("--encoding", metavar="NAME", help="of a text file that is not UTF-8, such as cp1251")


def _audit_flags(parser: argparse.ArgumentParser) -> None:
    def section(title: str) -> Callable[..., Any]:
        return parser.add_argument_group(title).add_argument

    add = section("the table")
    add("--group", dest="groups", action="append", required=True, metavar="COL", help="repeatable")
    add("--label", metavar="COL", help="the true outcome; alone, its rate is compared")
    add("--positive", **_values("the label's positive values, if not 1, yes or true"))
    add("--negative", **_values("its negative ones; '*' is every other"))
    add("--true-label", metavar="COL", help="judge on this, and learn from --label")
    add("--count", metavar="COL", help="people a row, for aggregated tables")
    add("--weight", metavar="COL", help="survey weights")
    add("--id", metavar="COL", help="the person, where one has several rows; or 'none'")
    add("--where", **_values("keep only these rows", "COL=VALUE"))
    add(
        "--categories",
        type=_names,
        action="extend",
        metavar="A,B,...",
        help="numbers that are codes",
    )
    _file_flags(add)
    add = section("what to audit: scores, decisions, or a model trained on features")
    add("--score", **_values("with --threshold or --top; the first is the one in use", "COL"))
    add("--threshold", type=_threshold, **_values("selected when score >= T; or 'median'", "T"))
    add("--top", type=float, metavar="SHARE", help="select this share of the best scores")
    add("--direction", choices=["higher", "lower"], help="which scores are selected")
    add("--decision", **_values("decisions already made", "COL"))
    add("--selected", **_values("the decision's values for selected"))
    add("--rejected", **_values("and for rejected; rows on neither side are left out"))
    add("--selected-count", metavar="COL", help="how many of --count were selected")
    add(
        "--features",
        type=_names,
        action="extend",
        metavar="A,B,...",
        help="train a model on these; with --score, correct by them",
    )
    add = section("how to judge")
    add("--selected-is", choices=["good", "bad"], help="for the person: hired, or flagged")
    add("--criterion", metavar="NAME", help=f"the one to lead with: {', '.join(CRITERIA)}")
    add("--tolerance", type=float, metavar="GAP", help="the largest fair gap (default: 0.05)")
    add("--gate", action="append", metavar="CRITERION", help="exit 0 only if shown to be within")
    add("--alarm", action="append", metavar="CRITERION", help="exit 1 only if a gap is shown")
    add("--reference", action="append", metavar="[COL=]GROUP", help="default: the largest group")
    add("--within", metavar="COL", help="also compare groups inside each value of this column")
    add(
        "--control",
        type=_names,
        action="extend",
        metavar="A,B,...",
        help="adjust the gap in selection rates for these columns",
    )
    add(
        "--search",
        type=_names,
        action="extend",
        metavar="A,B,...",
        help="more columns to search for error pockets",
    )
    add = section("mitigations")
    add("--fp-cost", type=float, metavar="COST", help="of a false positive")
    add("--fn-cost", type=float, metavar="COST", help="of a false negative")
    add("--budget", type=float, metavar="SHARE", help="the largest share that may be selected")
    add("--plain", action="store_const", const=True, help="report the policy with no lottery")


def _parsers() -> tuple[argparse.ArgumentParser, Mapping[str, argparse.ArgumentParser]]:
    style: dict[str, Any] = {
        "formatter_class": argparse.RawDescriptionHelpFormatter,
        "allow_abbrev": False,
    }
    firsts = "\n".join(examples.splitlines()[0] for examples in _EXAMPLES.values())
    parser = _Parser(
        "fairgap", description=_ABOUT, epilog=f"examples:\n{firsts}\n\n{_STATUS}", **style
    )
    parser.add_argument("--version", action="store_true", help="show the version")
    commands = parser.add_subparsers(dest="command", title="commands")

    def command(name: str, about: str, **more: Any) -> argparse.ArgumentParser:
        epilog = f"examples:\n{_EXAMPLES[name]}\n\n{_STATUS}"
        added: argparse.ArgumentParser = commands.add_parser(
            name, help=about, description=about, epilog=epilog, **style, **more
        )
        return added

    run = command("run", "run the study, an experiment or a sweep", parents=[_running()])
    audit = command("audit", "audit a table of your own", parents=[_running()])
    audit.add_argument(
        "path", metavar="FILE", help="text, a workbook, parquet, JSON lines, Stata, ..."
    )
    _audit_flags(audit)
    for each in (run, audit):
        each.add_argument("overrides", nargs="*", metavar="KEY=VALUE", help="Hydra overrides")
    add = command("apply", "add a policy's decisions to new rows").add_argument
    add("policy", type=Path, metavar="POLICY", help="a JSON file from a run's policies folder")
    add("path", type=Path, metavar="FILE", help="the rows to decide")
    add("--out", type=Path, required=True, metavar="FILE", help="where to write them")
    add("--id", metavar="COL", help="gives each person the same decision in any order or batch")
    add("--score", metavar="COL", help="read scores from this column, not from the policy's own")
    add("--trust", **_values("a type from another package that the model may load", "TYPE"))
    add("--force", action="store_true", help="replace a file that apply did not write")
    _file_flags(add)
    add = command("freeze", "keep a finished run's numbers as its golden file").add_argument
    add("folder", type=Path, metavar="DIR", help="the run's folder")
    add("--tolerance", type=_tolerance, default=1e-6, help="for all but counts (default: 1e-6)")
    add("--replace", action="store_true", help="replace an earlier golden file")
    add = command("table", "write one of a run's tables for people to read").add_argument
    add("folder", type=Path, metavar="DIR", help="the run's folder")
    add("name", metavar="NAME", help="gaps, rates, ratios, mitigations, ...")
    add("--out", type=Path, required=True, metavar="FILE", help="a csv, xlsx, md or tex file")
    add("--force", action="store_true", help="replace a file that is not such a table")
    add = command("diff", "compare two runs or two sweeps; exit with 1 if they differ").add_argument
    add("folders", type=Path, nargs=2, metavar="DIR", help="a run's folder")
    add("--tolerance", type=_tolerance, default=1e-6, help="for all but counts (default: 1e-6)")
    return parser, commands.choices


def parse(words: Sequence[str]) -> argparse.Namespace:
    """The arguments, with `snakemake` for those after `--` and `typed` to reproduce the run."""
    cut = words.index("--") if "--" in words else len(words)
    own = list(words[:cut])
    parser, commands = _parsers()
    if not own or own[0] not in commands:
        if parser.parse_args(own or ["--help"]).version:
            from importlib.metadata import version

            print(f"fairgap {version('fairgap')}")
        raise SystemExit(0)
    command = commands[own[0]]
    flags = command._option_string_actions
    for word in own[1:]:
        if word.startswith("--") and (flag := word.split("=")[0]) not in flags:
            raise InputError(f"There is no flag {flag}. {choices(flag, flags)}")
    arguments = command.parse_intermixed_args(own[1:])
    arguments.command, arguments.snakemake = own[0], list(words[cut + 1 :])
    if own[0] == "audit":
        arguments.typed = shlex.join(["fairgap", *_running().parse_known_args(own)[1]])
    return arguments
