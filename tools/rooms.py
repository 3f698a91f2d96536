"""The rule of the rooms: a folder includes only from itself and from folders above it."""

import posixpath
import re
from collections.abc import Iterator, Mapping

ROOMS = (
    "include",
    "src/base",
    "src/runtime",
    "src/linalg",
    "src/expr",
    "src/kernel",
    "src/mechanism",
    "src/read",
    "src/equations",
    "src/motion",
    "src/analysis",
    "src/write",
    "src/api",
)
# These see the public interface alone, which proves that it is enough.
CLIENTS = ("cli", "python", "examples")

INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def room_of(path: str) -> str | None:
    return next((room for room in ROOMS + CLIENTS if path.startswith(room + "/")), None)


def visible_from(room: str) -> tuple[str, ...]:
    return ("include", room) if room in CLIENTS else ROOMS[: ROOMS.index(room) + 1]


def included_files(path: str, sources: Mapping[str, str]) -> Iterator[tuple[int, str]]:
    """The line and the path of each of our own files that `path` includes."""
    for number, line in enumerate(sources[path].splitlines(), 1):
        if match := INCLUDE.match(line):
            folders = (posixpath.dirname(path), "include", "src")
            candidates = (posixpath.normpath(posixpath.join(folder, match[1])) for folder in folders)
            if found := next((candidate for candidate in candidates if candidate in sources), None):
                yield number, found


def violations(sources: Mapping[str, str]) -> Iterator[str]:
    """`sources` maps each C file's path, from the project's root, to its text."""
    for path in sources:
        room = room_of(path)
        if room is not None:
            for line, included in included_files(path, sources):
                if room_of(included) not in visible_from(room):
                    yield f"{path}:{line}: error: {room} may not include {included}"
        elif path.startswith("src/"):
            yield f"{path}: error: its folder is not among the rooms in tools/rooms.py"
