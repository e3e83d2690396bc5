"""One settings model for the command line, the Prefect form and the manifest."""

from typing import Annotated, Literal, Self

from pydantic import BaseModel, Field

from sentopic.core.encoding.identity import DEFAULT_ENCODER
from sentopic.core.model.presets import DEFAULT_MODEL, ModelName


class Settings(BaseModel, frozen=True, extra="forbid"):
    """Whatever is left unset keeps the store's value, or on a first run takes the default."""

    topics: Annotated[int, Field(ge=1, le=1000)] | Literal["auto"] | None = Field(
        None, description="The number of topics, up to 1000, or auto (the default) to go by the corpus size."
    )
    encoder: str | None = Field(
        None, description=f"A sentence-transformers model, by name or folder. Default: {DEFAULT_ENCODER}."
    )
    language: str | None = Field(None, description="The articles' language, such as en (the default) or fr.")
    model: ModelName | None = Field(
        None, description="sentence-etm (the default), or sentence-etm-paper for the model as published."
    )
    seed: int | None = Field(None, ge=0, lt=2**63, description="The seed for training. Default: 0.")
    text_column: str | None = Field(None, description="The column with the text, if it has no usual name.")
    id_column: str | None = Field(None, description="The column with the article's id.")
    date_column: str | None = Field(None, description="The column with the publication date.")
    date_order: Literal["dmy", "mdy"] | None = Field(
        None, description="dmy or mdy: how to read 03/04/2024 in a file whose other dates do not show it."
    )

    def over(self, stored: Self) -> Self:
        return stored.model_copy(update=self.model_dump(exclude_none=True))

    @property
    def for_reading(self) -> "Settings":
        """Only the settings that decide how a file is read."""
        return Settings(
            **self.model_dump(include={"language", "date_order", "text_column", "id_column", "date_column"})
        )

    @property
    def columns(self) -> dict[str, str]:
        """Role -> column, for those that are set."""
        named = {"text": self.text_column, "id": self.id_column, "date": self.date_column}
        return {role: column for role, column in named.items() if column}


DEFAULTS = Settings(topics="auto", encoder=DEFAULT_ENCODER, language="en", model=DEFAULT_MODEL, seed=0)
