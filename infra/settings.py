"""One settings model for the command line, the Prefect form and the manifest."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field, field_validator

from sentopic.core.encoding.identity import EncoderId
from sentopic.core.model.catalogue import DEFAULT_MODEL, KINDS, MOST_TOPICS, ModelName
from sentopic.core.topics.guides import format_guides, parse_guides
from sentopic.core.topics.recipe import Recipe
from sentopic.infra.form_schema import simplify_optional_fields

READING = {"language", "date_order", "text_column", "id_column", "date_column"}
TopicCount = Annotated[int, Field(ge=1, le=MOST_TOPICS)]


class Settings(BaseModel, frozen=True, extra="forbid", json_schema_extra=simplify_optional_fields):
    """Whatever is left unset keeps the store's value, or on a first run takes the default."""

    topics: TopicCount | Literal["auto"] | None = Field(
        None, description=f"The number of topics, up to {MOST_TOPICS}, or auto (the default) to let the data choose."
    )
    encoder: str | None = Field(
        None,
        description="A sentence-transformers model, by name or folder. Default: all-MiniLM-L6-v2, or "
        "paraphrase-multilingual-MiniLM-L12-v2 if the first run is not almost all English.",
    )
    language: str | None = Field(
        None, description="auto (the default) identifies each article's language. A code such as fr sets it for all."
    )
    model: ModelName | None = Field(
        None,
        description="sentence-etm (the default), sentence-etm-paper for the model as published, or one that only "
        f"assigns on later nights: {', '.join(name for name, kind in KINDS.items() if kind.baseline)}.",
    )
    seed: int | None = Field(None, ge=0, lt=2**63, description="The seed for training. Default: 0.")
    guides: str | None = Field(
        None,
        description="Topics to have in any case, each on a line such as Oil prices: crude, barrels, OPEC. "
        "On the command line, the file with these lines.",
        json_schema_extra={"format": "textarea"},
    )
    text_column: str | None = Field(None, description="The column with the text, if another should be taken.")
    id_column: str | None = Field(None, description="The column with the article's id.")
    date_column: str | None = Field(None, description="The column with the publication date.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="dmy or mdy: how to read 03/04/2024 in a file whose other dates do not show it."
    )
    look_back: int | None = Field(
        None, ge=0, le=36_500, description="For a source with {date}: the days to list before its last run. Default: 3."
    )

    @field_validator("guides")
    @classmethod
    def _in_one_form(cls, guides: str | None) -> str | None:
        """An empty box of the form leaves the store's guides alone."""
        return format_guides(parse_guides(guides)) if guides and guides.strip() else None

    def over(self, stored: Self) -> Self:
        return stored.model_copy(update=self.model_dump(exclude_none=True))

    def recipe(self, encoder: EncoderId) -> Recipe:
        """For settings that have been laid `over` a store's or the defaults."""
        assert self.language and self.model and self.seed is not None  # noqa: PT018
        n_topics = None if self.topics == "auto" else self.topics
        guides = parse_guides(self.guides or "")
        return Recipe(
            name=self.model, n_topics=n_topics, seed=self.seed, language=self.language, encoder=encoder, guides=guides
        )

    @property
    def for_reading(self) -> "Settings":
        """Only the settings that decide how a file is read."""
        return Settings(**self.model_dump(include=READING))

    @property
    def columns(self) -> dict[str, str]:
        """Role -> column, for those that are set."""
        named = {"text": self.text_column, "id": self.id_column, "date": self.date_column}
        return {role: column for role, column in named.items() if column}


UNSET = Settings()
DEFAULTS = Settings(topics="auto", language="auto", model=DEFAULT_MODEL, seed=0, look_back=3)
