"""Which encoder an archive's languages need, and which languages a store can then take."""

from collections import Counter
from pathlib import Path
from typing import ClassVar, Self

from pydantic import BaseModel

from sentopic.core.encoding.identity import ENGLISH_ENCODER, MULTILINGUAL_ENCODER, EncoderId
from sentopic.core.text.codes import ENGLISH, plain_code

_STRAYS = 0.05  # the share of articles up to which other languages do not count


def default_encoder(articles: Counter[str]) -> str:
    """For these numbers of articles by language."""
    return ENGLISH_ENCODER if articles[ENGLISH] >= (1 - _STRAYS) * articles.total() else MULTILINGUAL_ENCODER


def main_language(articles: Counter[str]) -> str:
    return max(sorted(articles), key=articles.__getitem__, default=ENGLISH)


class Coverage(BaseModel, frozen=True):
    REMEDY: ClassVar[str] = (
        "its language, {}, is not one that the store's encoder covers. Move the store to one that does, with "
        f"`sentopic reencode --encoder`; {MULTILINGUAL_ENCODER} covers 50 languages"
    )

    main: str  # for the texts that show no language
    languages: list[str] | None  # None for all

    @classmethod
    def of(cls, encoder: EncoderId, articles: Counter[str]) -> Self:
        """The languages that the encoder's card lists, and those that the store's first model learns from anyway."""
        main, listed = main_language(articles), _card_languages(encoder)
        common = {language for language, count in articles.items() if count > _STRAYS * articles.total()}
        return cls(main=main, languages=sorted({main, *listed, *common}) if listed else None)


def _card_languages(encoder: EncoderId) -> set[str]:
    from huggingface_hub import hf_hub_download  # slow to import, and a store's later runs never need it
    from huggingface_hub.errors import EntryNotFoundError
    from huggingface_hub.repocard import metadata_load

    try:
        card = Path(encoder.name, "README.md")
        if not card.is_absolute():
            card = Path(hf_hub_download(encoder.name, card.name, revision=encoder.revision))
        fields = metadata_load(card) or {}
    except (EntryNotFoundError, FileNotFoundError):
        return set()
    values = (fields.get(name) or [] for name in ("language", "language_bcp47"))
    names = (name for value in values for name in (value if isinstance(value, list) else [value]))
    codes = {plain_code("no" if name is False else str(name)) for name in names}  # to YAML, Norwegian is false
    return {code for code in codes if len(code) == 2}
