"""What a column's name says about its content. Names are compared without case, accents, spaces or punctuation."""

import re
import unicodedata
from functools import lru_cache
from typing import NamedTuple

from sentopic.core.records.limits import MAX_NESTING

# Best first.
USUAL_NAMES = {
    "text": "fulltext articletext articlebody maintext bodytext text body content article story sentences paragraphs "
    "texto contenido cuerpo noticia texte contenu corps inhalt artikel testo conteudo tekst текст 正文 内容 本文 النص",
    "summary": "summary description abstract leadparagraph lead snippet excerpt teaser standfirst shortdescription "
    "resumen descripcion resume chapo zusammenfassung beschreibung описание 摘要",
    "title": "title headline headlines webtitle heading titulo titular titre titel uberschrift titolo заголовок 标题 "
    "タイトル 見出し العنوان",
    "id": "id articleid docid documentid storyid uuid guid newsid",
    "date": "publishedat publishdate publisheddate publicationdate datepublished datepublish pubdate published "
    "publishedutc publishtime date datetime timestamp createdat webpublicationdate publishedon publishedtime pubtime "
    "created postdate posted fecha datum дата 日期 发布时间 日付 التاريخ time day dt seendate warcdate",
    "updated": "updatedat updated lastupdated dateupdated updateddate updatedutc updatetime modifiedat modified "
    "lastmodified datemodified datemodify modifieddate lastmod versioncreated",
    "url": "url link articleurl weburl permalink articlelink articlesourcelink sourceurl canonicalurl readmore href "
    "enlace lien",
    "outlet": "outlet source sourcename publisher publication newspaper sitename site sourcedomain domain fuente medio "
    "quelle источник 来源",
}

_RESEMBLANCES = {
    "summary": r"summar|descri|abstract",
    "text": r"(?<!con)text|body|content(?!type|length)",
    "updated": r"^(?:last|date)?(?:updated?|modified)(?:at|on|date|time|utc|gmt|ts)$",
    "date": r"^(?:publi|pub|fecha|datede|article|news|post|release)\w*(?:date|time|at|on|utc)$|^date(?:utc|gmt)$",
    "title": r"^(?:article|news|story|post)(?:title|headline)$",
}
# Long, and yet not the article.
_BESIDE_THE_TEXT = re.compile(
    r"author|byline|bio|caption|categor|comment|copyright|embedding|entit|error|image|json|keyword|lemma|licen|link"
    r"|location|message|organi|person|photo|tag|theme|token|translat|url|vector"
)
# The id or title in one of these is not the article's.
_OTHER_THINGS = re.compile(
    r"(?:author|byline|category|channel|comment|feed|image|media|parent|photo|publication|publisher|section|site"
    r"|source|thumbnail|topic|user|video)s?"
)
_HOLDERS_OF_A_VALUE = ("main", "name", "rendered", "value", "text", "$date", "$oid")

Path = tuple[str, ...]  # to a field, through the objects that hold it
FOLDER = "/"  # holds the fields that come from folder names, which rank after all of a record's own


class Fit(NamedTuple):
    """How well a column's name suits a role. The better fit sorts first."""

    role: str
    depth: int
    only_resembles: bool
    rank: int


def usual_role(name: str) -> str | None:
    return _RANKS.get(plain(name), (None,))[0] if len(name) < 100 else None


@lru_cache(maxsize=4096)
def fit_of(path: Path) -> Fit | None:
    *parents, name = (part for part in path if part != "_source" or len(path) == 1)  # Elasticsearch's wrapper
    if parents and name in _HOLDERS_OF_A_VALUE and usual_role(parents[-1]):  # headline.main, source.name
        name = parents.pop()
    if any(_OTHER_THINGS.fullmatch(plain(parent)) for parent in parents):
        return None
    depth = MAX_NESTING if parents == [FOLDER] else len(parents)
    if usual := _RANKS.get(plain(name)):
        return Fit(usual[0], depth, False, usual[1])
    alike = (role for role, pattern in _RESEMBLANCES.items() if re.search(pattern, plain(name)))
    role = next(alike, None) if may_be_text(path) else None
    return Fit(role, depth, True, 0) if role else None


def may_be_text(path: Path) -> bool:
    names = [plain(part) for part in path if part != "_source"]
    return not any(map(_BESIDE_THE_TEXT.search, names[-1:])) and not any(map(_OTHER_THINGS.fullmatch, names[:-1]))


def same_name(one: str, other: str) -> bool:
    return plain(one) == plain(other)


@lru_cache(maxsize=4096)
def plain(name: str) -> str:
    return re.sub(r"[\W_]+", "", unicodedata.normalize("NFKD", name.casefold()))


_RANKS = {plain(name): (role, rank) for role, names in USUAL_NAMES.items() for rank, name in enumerate(names.split())}
