"""Put a notebook in the reader's folder without touching their work.

Each notebook carries the fingerprint that it had when it was made. It may be replaced only while
it still has that fingerprint, which running, folding and saving do not alter.
"""

import hashlib
import json
import os
from itertools import count
from pathlib import Path
from typing import Any

import nbformat
from nbformat import NotebookNode

STAMP = "kernels_book_fingerprint"
# The cell metadata that JupyterLab writes when one only reads and runs.
VIEW_STATE = {
    "collapsed",
    "execution",
    "jp-MarkdownHeadingCollapsed",
    "jupyter",
    "scrolled",
    "trusted",
}


def deliver(notebook: NotebookNode, path: Path) -> Path:
    """Return where this version is: at `path`, or beside it if the reader has changed that file."""
    version = notebook.metadata[STAMP] = _fingerprint(notebook)
    place, copies = path, count(1)
    while os.path.lexists(place):
        stamp, fingerprint = _inspect(place)
        if version in (stamp, fingerprint):
            return place
        if stamp and stamp == fingerprint:
            break
        place = path.with_stem(f"{path.stem}-new-{next(copies)}")
    _write(nbformat.writes(notebook) + "\n", place)
    return place


def _fingerprint(notebook: Any) -> str:
    written = [
        [
            cell["cell_type"],
            "".join(cell["source"]),
            cell.get("attachments") or None,
            {key: value for key, value in cell["metadata"].items() if key not in VIEW_STATE},
        ]
        for cell in notebook["cells"]
        if cell["source"]  # Shift+Enter in the last cell adds an empty one
    ]
    return hashlib.sha256(json.dumps(written, sort_keys=True).encode()).hexdigest()


def _inspect(path: Path) -> tuple[object, str | None]:
    """Return a file's fingerprint when made and now, or None for what cannot be read."""
    try:
        notebook = json.loads(path.read_text(encoding="utf-8"))
        return notebook["metadata"].get(STAMP), _fingerprint(notebook)
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        return None, None


def _write(text: str, path: Path) -> None:
    """Write all or nothing."""
    draft = path.with_name(f".{path.name}.part")
    with draft.open("w", encoding="utf-8") as file:
        file.write(text)
        file.flush()
        os.fsync(file.fileno())
    draft.replace(path)
