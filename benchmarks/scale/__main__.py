"""Measure the wall time and peak memory of whole programs, each in an empty folder.

Exits with 1 if a program fails.
"""

import sys
from argparse import ArgumentParser
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.choosing import add_names, chosen
from benchmarks.printing import hardware, print_header, print_row
from benchmarks.scale import programs, wide
from benchmarks.scale.measuring import RunFailedError
from benchmarks.scale.shapes import SHAPES

_WIDE = {f"wide-{name}": name for name in SHAPES}
_NAMES = [*programs.PROGRAMS, *_WIDE]


def main() -> None:
    parser = ArgumentParser("python -m benchmarks.scale", description=__doc__)
    add_names(parser, _NAMES)
    add = parser.add_argument
    add("--all", action="store_true", help=f"with no NAME, also run {', '.join(programs.LONG)}")
    add("--route", action="append", choices=wide.ROUTES, help="of the wide cases (default: all)")
    arguments = parser.parse_args()
    default = [name for name in _NAMES if arguments.all or name not in programs.LONG]
    print(f"{hardware()}. Memory is the peak of the largest process.")
    failures, shown = [], None
    for name in sorted(chosen(arguments.names, default), key=_NAMES.index):
        # A folder for each case, so that the large inputs do not pile up.
        with TemporaryDirectory() as folder:
            if name in _WIDE:
                routes = arguments.route or list(wide.ROUTES)
                header, rows = wide.HEADER, wide.wide_rows(_WIDE[name], routes, Path(folder))
            else:
                header, rows = programs.HEADER, programs.PROGRAMS[name](Path(folder))
            if header != shown:
                print_header(*header)
                shown = header
            try:
                for row in rows:
                    print_row(row)
            except RunFailedError as failure:
                print_row([name, "**failed**", *[""] * (len(header) - 2)])
                failures.append(f"{name}: {failure}")
    if failures:
        sys.exit("\n\n".join(failures))


if __name__ == "__main__":
    main()
