"""What the science modules share. It is not for users."""

import os

from . import _native
from ._contexts import context
from ._display import Axes, new_axes, table_html, table_text
from ._progress import Progress

__all__ = [
    "Axes",
    "Path",
    "Progress",
    "context",
    "new_axes",
    "path_bytes",
    "table_html",
    "table_text",
]

Path = str | os.PathLike[str]


def path_bytes(path: Path) -> bytes:
    """A file's name for the extension. It is absolute, so it holds if the directory changes."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError(f"a file's name cannot hold a null character: {path!r}")
    return name if os.path.isabs(name) else os.path.join(os.getcwdb(), name)


_native.use_helper_program(
    path_bytes(os.path.join(os.path.dirname(__file__), "surefoot-hdf5-reader"))
)
