"""The parameters that flows share, as fields of the Prefect UI's forms."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, GetPydanticSchema, WithJsonSchema

from sentopic.infra.form_schema import with_tabs
from sentopic.infra.settings import Settings

# Prefect keeps parameters for ever, so its server has to refuse an address that holds keys.
_LOCATION = {"type": "string", "pattern": "^(/|~|s3://[^/:@]+(/|$))"}


def labelled(title: str, description: str, **schema: Any) -> Any:
    """For `Annotated`. Prefect would replace a plain title with the parameter's name."""
    return Field(description=description, json_schema_extra={"title": title, **schema})


TABS = GetPydanticSchema(get_pydantic_json_schema=lambda union, handler: with_tabs(handler(union)))
OptionalText = Annotated[  # one box, which may stay empty
    str | None,
    AfterValidator(lambda text: text or None),
    WithJsonSchema({"type": "string"}),
    Field(json_schema_extra={"default": ""}),
]

Locations = Annotated[list[str], Field(json_schema_extra={"items": _LOCATION, "minItems": 1})]
StoreAddress = Annotated[
    str, labelled("Store", "The absolute path or s3:// prefix that holds the results.", **_LOCATION)
]
GivenSettings = Annotated[Settings, labelled("Settings", str(Settings.__doc__), default={})]
ThenLoad = Annotated[
    bool,
    labelled(
        "Load",
        "End by bringing the SQL database up to date: that of the worker's SENTOPIC_DATABASE_URL, or else of the "
        "Secret block sentopic-database-url.",
    ),
]
Scheduler = Annotated[
    OptionalText,
    labelled("Dask scheduler", "An address such as tcp://dask:8786. If empty, the run starts a local cluster."),
]
