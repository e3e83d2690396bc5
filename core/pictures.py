"""Where a plot may be saved."""

from os import PathLike
from pathlib import Path

from sentopic.core.errors import SentopicError

_ENDINGS = (".png", ".svg", ".pdf")


def require_picture(file: str | PathLike[str] | None) -> None:
    """Before the work that the plot would show."""
    if file is not None and not (Path(file).suffix in _ENDINGS and Path(file).parent.is_dir()):
        raise SentopicError(f"The plot needs a file in an existing folder, ending in {', '.join(_ENDINGS)}.")
