"""Guides: names with a few words or example sentences each, for which a model is to have topics."""

import textwrap
from collections.abc import Iterable, Mapping

from sentopic.core.errors import SentopicError

Guides = dict[str, list[str]]  # name -> its descriptions

MOST_GUIDES, LONGEST_NAME, MOST_CHARACTERS = 200, 100, 200_000
NO_GUIDES = "# none"
_FORM = "Write a name, a colon and a few words or an example sentence, as in: Oil prices: crude, barrels, OPEC"


def parse_guides(text: str) -> Guides:
    """A line is `name: description`, or `- description` for the name before it, or a comment after #."""
    if len(text) > MOST_CHARACTERS:
        raise SentopicError(f"The guides have more than {MOST_CHARACTERS:,} characters.")
    guides: Guides = {}
    names: dict[str, str] = {}
    name = ""
    for number, indented in enumerate(textwrap.dedent(text).splitlines(), 1):
        if not (line := indented.strip()) or line.startswith("#") or line == "---":
            continue
        if line.startswith("- ") and name:
            description = line[2:]
        elif line.startswith("- ") or (indented[0].isspace() and name):
            raise SentopicError(
                f"Line {number} of the guides should start with a name, without indent or dash. {_FORM}"
            )
        else:
            name, colon, description = line.replace("：", ":", ":" not in line).partition(":")
            if not (colon and (name := _plain(name))):
                raise SentopicError(f"Line {number} of the guides has no name before a colon. {_FORM}")
            name = names.setdefault(name.lower(), checked_name(name))
        guides.setdefault(name, []).extend(filter(None, [_plain(description)]))
    if len(guides) > MOST_GUIDES:
        raise SentopicError(f"There are {len(guides):,} guides, and at most {MOST_GUIDES} are taken.")
    return guides


def format_guides(guides: Mapping[str, str | Iterable[str]]) -> str:
    """The inverse of `parse_guides`."""
    if not isinstance(guides, Mapping):
        raise SentopicError('Give the guides by their names, as in {"Oil prices": "crude, barrels, OPEC"}.')
    lines = []
    for name, given in guides.items():
        descriptions = list(given) if isinstance(given, Iterable) and not isinstance(given, str | Mapping) else [given]
        if not all(isinstance(text, str) for text in (name, *descriptions)) or ":" in name:
            raise SentopicError(f"The guide {name!r} needs a name without a colon, and a text or a list of texts.")
        lines += [f'"{_plain(name)}": {_plain(str(text))}'.strip() for text in descriptions or [""]]
    return "\n".join(lines) or NO_GUIDES


def require_room(guides: Guides, n_topics: int | str | None) -> None:
    if isinstance(n_topics, int) and n_topics < len(guides):
        raise SentopicError(
            f"There are {len(guides)} guides and only {n_topics} topics, which include theirs. "
            "Ask for more topics, or for auto."
        )


def checked_name(name: str) -> str:
    name = " ".join(name.split())
    if not 0 < len(name) <= LONGEST_NAME or not is_printable(name):
        raise SentopicError(f"A name has 1 to {LONGEST_NAME} printable characters.")
    return name


def is_printable(text: str) -> bool:
    """Persian and the Indic scripts spell with the two joiners."""
    return text.replace("\u200c", "").replace("\u200d", "").isprintable()


def _plain(text: str) -> str:
    """Without the quotation marks that YAML would take off."""
    text = " ".join(text.split())
    return text[1:-1].strip() if len(text) > 1 and text[0] == text[-1] in "\"'" else text
