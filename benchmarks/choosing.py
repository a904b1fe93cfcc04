"""Choosing cases by name on the command line."""

from argparse import ArgumentParser
from collections.abc import Collection


def add_names(parser: ArgumentParser, names: Collection[str]) -> None:
    """Gather into `names` the cases that are named whole, or up to a hyphen."""

    def matching(word: str) -> list[str]:
        found = [name for name in names if f"{name}-".startswith(f"{word}-")]
        if not found:
            parser.error(f"there is no case {word!r}. Choose from: {', '.join(names)}")
        return found

    about = f"a case, or the first word of several: {', '.join(names)}"
    parser.add_argument("names", nargs="*", type=matching, metavar="NAME", help=about)


def chosen(named: list[list[str]], default: Collection[str]) -> list[str]:
    """Each named case once, or the default ones."""
    return list(dict.fromkeys(name for names in named for name in names)) or list(default)
