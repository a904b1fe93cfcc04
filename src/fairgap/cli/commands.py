"""What each command does. Slow imports wait until the settings have been checked."""

from argparse import Namespace
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from fairgap.bundle import BUNDLE
from fairgap.config.experiments import save_experiment
from fairgap.config.keywords import SETTING_OF, keyword_settings
from fairgap.config.overrides import split_override
from fairgap.config.request import build_request
from fairgap.config.sources import known_encoding
from fairgap.errors import CHECK_FAILED, InputError


def _start(arguments: Namespace, flags: dict[str, Any], typed: str | None) -> None:
    extra = list(arguments.snakemake)
    if arguments.slurm:
        if find_spec("snakemake_executor_plugin_slurm") is None:
            raise InputError("--slurm needs: pip install snakemake-executor-plugin-slurm")
        extra = ["--profile", str(BUNDLE / "profiles" / "slurm"), *extra]
    request = build_request(arguments.overrides, flags, typed)
    first = request.first
    from fairgap.pipeline.execution import Execution
    from fairgap.pipeline.launch import launch

    if arguments.save is not None:
        Execution(request).check()
        path = save_experiment(arguments.save, arguments.overrides, flags, first.sweep.over)
        request = build_request([f"experiment={arguments.save}"])
        print(f"Saved {path}. To run it again: {request.command}\n")
    verbose = arguments.verbose or bool(arguments.snakemake)
    launch(request, arguments.out, arguments.cores, extra, verbose)


def _run(arguments: Namespace) -> None:
    _start(arguments, {}, None)


def _audit(arguments: Namespace) -> None:
    given = {k: v for k, v in vars(arguments).items() if k in SETTING_OF and v is not None}
    for name in ("score", "decision", "threshold", "positive", "selected"):
        if len(given.get(name, ())) == 1:
            (given[name],) = given[name]
    if "reference" in given:
        named = [text.partition("=") for text in given["reference"]]
        by_column = {
            column: group for column, _, group in named if column in given["groups"] and group
        }
        if len(by_column) < len(named) > 1:
            raise InputError("Give --reference once for each group column, as COLUMN=GROUP.")
        given["reference"] = by_column or given["reference"][0]
    overridden = [split_override(text)[1] for text in arguments.overrides]
    _start(arguments, keyword_settings(given, overridden), arguments.typed)


def _apply(arguments: Namespace) -> None:
    from fairgap.api.applying import apply_to_file
    from fairgap.data.files import Layout
    from fairgap.deploy.policy import Policy

    policy = Policy.load(arguments.policy, trust=arguments.trust or ())
    if arguments.out.exists() and arguments.out.samefile(arguments.policy):
        raise InputError("--out is the policy's own file. Choose another.")
    if arguments.score is not None:
        policy = policy.on_scores(arguments.score)
    policy = policy.declaring(arguments.unknown, arguments.known)
    source, out = arguments.path, arguments.out
    layout = Layout(arguments.header or (), arguments.sheet, known_encoding(arguments.encoding))
    said = apply_to_file(policy, source, out, id=arguments.id, layout=layout, force=arguments.force)
    print("\n".join([*said, *(f"About the policy: {note}" for note in policy.notes)]))


def _freeze(arguments: Namespace) -> None:
    from fairgap.pipeline import golden

    goldens = Path("config", "golden")
    path = golden.freeze(arguments.folder, goldens, arguments.tolerance, arguments.replace)
    print(f"Wrote {path}. Later runs of this experiment from this folder are checked against it.")


def _table(arguments: Namespace) -> None:
    from fairgap.pipeline.finished import Finished
    from fairgap.report.export import TYPESET, export
    from fairgap.report.sweep.benchmark import typeset
    from fairgap.sweeps.tables import COMPARISON

    run, out = Finished.open(arguments.folder), arguments.out
    if out.resolve() in run.inputs:
        raise InputError(
            f"{out} is the run's input, which is never overwritten. Give another --out."
        )
    table = run.to_read(arguments.name)
    if arguments.name == COMPARISON.name and out.suffix.lower() in TYPESET:
        table = typeset(table, run.swept)
    export(table, out, arguments.force, run.headers)
    print(f"Wrote {len(table):,} rows to {out}.")
    if run.withholds and not run.specs[arguments.name].open:
        print("It leaves out the figures of the groups that the table `withheld` lists.")


def _diff(arguments: Namespace) -> None:
    from fairgap.pipeline.diffing import diff
    from fairgap.pipeline.finished import Finished

    old, new = map(Finished.open, arguments.folders)
    found = diff(old, new, arguments.tolerance)
    changed = sum(found.counts.values())
    print(f"The results differ in {changed:,} places." if changed else "The results agree.")
    for line in found.lines():
        print(line)
    if changed:
        raise SystemExit(CHECK_FAILED)


COMMANDS = {
    "run": _run,
    "audit": _audit,
    "apply": _apply,
    "freeze": _freeze,
    "table": _table,
    "diff": _diff,
}
