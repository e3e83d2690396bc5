"""Which of a record's columns hold its text, id, date, title, URL and outlet."""

import re
from collections.abc import Iterable, Mapping

# Best first. Names are compared without case, spaces or punctuation.
USUAL_NAMES = {
    "text": "fulltext articletext articlebody maintext bodytext text body content article story sentences",
    "id": "id articleid docid documentid storyid uuid guid",
    "date": "publishedat publishdate publisheddate publicationdate datepublished datepublish pubdate "
    "published publishedutc publishtime date datetime timestamp createdat",
    "title": "title headline headlines",
    "url": "url link articleurl weburl permalink articlelink articlesourcelink sourceurl",
    "outlet": "outlet source sourcename publisher publication newspaper sitename site sourcedomain domain",
}


def find_columns(names: Iterable[str], preferred: Mapping[str, str]) -> dict[str, str]:
    """Role -> column, for the roles that `names` can fill. A `preferred` column wins where it exists."""
    free = list(names)
    found = {}
    wishes = [*preferred.items()]
    wishes += [(role, name) for role, usual in USUAL_NAMES.items() for name in usual.split()]
    for role, wish in wishes:
        matches = [name for name in free if same_name(name, wish)]
        if matches and role not in found:
            found[role] = wish if wish in matches else matches[0]
            free.remove(found[role])
    return found


def same_name(one: str, other: str) -> bool:
    return _plain(one) == _plain(other)


def _plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())
