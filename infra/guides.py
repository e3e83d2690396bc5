"""Guides as a user gives them."""

import json
from collections.abc import Iterable, Mapping
from os import PathLike

from sentopic.core.errors import SentopicError, UnreadableFile
from sentopic.core.topics.guides import MOST_CHARACTERS, format_guides, parse_guides
from sentopic.infra.locations import absolute, filesystem


def guides_as_text(guides: Mapping[str, str | Iterable[str]] | str | PathLike[str]) -> str:
    """From a mapping or a file. The settings hold them as text, so that a store needs the file no longer."""
    if isinstance(guides, Mapping):
        return format_guides(guides)
    from sentopic.core.records.decoding import decoded  # slow to import

    address = absolute(guides)
    if not filesystem(address).isfile(address):
        raise SentopicError(f"The file of guides {address} does not exist.")
    try:
        text = decoded(filesystem(address).cat_file(address, end=4 * MOST_CHARACTERS + 4))
        return guides_as_text(dict(json.loads(text)) if text.lstrip().startswith("{") else parse_guides(text))
    except (json.JSONDecodeError, UnreadableFile) as error:
        raise SentopicError(f"Cannot read the guides in {address}: {error}.") from error
