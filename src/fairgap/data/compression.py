"""The bytes of a file, unpacked if its name says that it is compressed."""

import bz2
import gzip
import lzma
import os
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile, is_zipfile

import pyarrow as pa

from fairgap.errors import InputError, listing
from fairgap.limits import require_memory

_CHUNK = 1 << 26
# Reading text takes this many times its size.
TEXT_GROWTH = 3


def _only_name(archive: ZipFile) -> str:
    names = [n for n in archive.namelist() if not (n.endswith("/") or n.startswith("__MACOSX"))]
    if len(names) != 1:
        raise InputError(f"The archive holds {len(names)} files: {listing(names, 5)}. Unpack one.")
    return names[0]


def _only_member(path: Path) -> IO[bytes]:
    with ZipFile(path) as archive:
        return archive.open(_only_name(archive))


_OPENERS: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".gzip": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(pa.OSFile(os.fsencode(path)), "zstd"),
    ".zip": _only_member,
}


def is_compressed(path: Path) -> bool:
    return path.suffix.lower() in _OPENERS


def format_of(path: Path) -> str:
    """The ending that says what a file holds: `.csv` for `loans.csv.gz`."""
    if path.suffix.lower() == ".zip" and is_zipfile(path):
        with ZipFile(path) as archive:
            return Path(_only_name(archive)).suffix.lower()
    # Parquet's own compression is often named so: `loans.parquet.gzip`.
    packed = is_compressed(path) or path.suffix.lower() == ".snappy"
    return (path.with_suffix("") if packed else path).suffix.lower()


def read_bytes(path: Path, most: int | None = None) -> bytes:
    """All of them, or the first few. What cannot fit in memory is refused on the way."""
    if not is_compressed(path):
        with path.open("rb") as file:
            return file.read(most)
    chunks: list[bytes] = []
    try:
        with _OPENERS[path.suffix.lower()](path) as file:
            while chunk := file.read(most or _CHUNK):
                chunks.append(chunk)
                if most:
                    break
                require_memory(TEXT_GROWTH * sum(map(len, chunks)), "The unpacked text")
    except (OSError, EOFError, RuntimeError, BadZipFile, lzma.LZMAError, zlib.error) as error:
        raise InputError(
            f"This is not a whole {path.suffix} file, and may be cut short ({error})."
        ) from None
    return b"".join(chunks)
