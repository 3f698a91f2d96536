"""A model's files, kept so that a pickle can carry them."""

import errno
import os

from pfaff import _native

# The library takes no more of any one file, and refuses a longer one by its own limit.
MOST_BYTES = 128 << 20


def read(path: bytes) -> bytes:
    pieces, size = [], 0
    with open(os.fsdecode(path), "rb") as file:
        while size <= MOST_BYTES and (piece := file.read(1 << 20)):
            pieces.append(piece)
            size += len(piece)
    return b"".join(pieces)


def in_memory(content: bytes) -> int:
    """A descriptor from which to read it, for the caller to close."""
    descriptor = _native.memory_file()
    try:
        with open(descriptor, "wb", closefd=False) as file:
            file.write(content)
        os.lseek(descriptor, 0, os.SEEK_SET)
    except BaseException:
        os.close(descriptor)
        raise
    return descriptor


def open_kept(kept: dict[bytes, bytes], path: bytes) -> int:
    """For the library: a descriptor, or minus an errno. A file that is not kept yet is read and kept."""
    try:
        if path not in kept:
            kept[path] = read(path)
        return in_memory(kept[path])
    except OSError as error:
        return -(error.errno or errno.EIO)
