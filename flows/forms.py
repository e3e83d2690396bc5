"""The parameters that flows share, as fields of the Prefect UI's forms."""

from typing import Annotated, Any

from pydantic import AfterValidator, Field, WithJsonSchema

from sentopic.infra.settings import Settings

# Prefect keeps parameters for ever, so its server has to refuse an address that holds keys.
_LOCATION = {"type": "string", "pattern": "^(/|~|s3://[^/:@]+(/|$))"}


def labelled(title: str, description: str, **schema: Any) -> Any:
    """For `Annotated`. Prefect would replace a plain title with the parameter's name."""
    return Field(description=description, json_schema_extra={"title": title, **schema})


Sources = Annotated[
    list[str],
    labelled(
        "Sources",
        "Files, folders or globs, as absolute paths or s3:// addresses. {date} lists only recent days.",
        minItems=1,
        items=_LOCATION,
    ),
]
StoreAddress = Annotated[
    str, labelled("Store", "The absolute path or s3:// prefix that holds the results.", **_LOCATION)
]
GivenSettings = Annotated[Settings, labelled("Settings", str(Settings.__doc__), default={})]
Scheduler = Annotated[
    str | None,
    AfterValidator(lambda text: text or None),
    WithJsonSchema({"type": "string"}),  # one box, and not a tab for each type
    labelled(
        "Dask scheduler", "An address such as tcp://dask:8786. If empty, the run starts a local cluster.", default=""
    ),
]
