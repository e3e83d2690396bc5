"""JSON schemas that read well in Prefect's UI, which shows a union as tabs named after Python's types."""

from typing import Any

Schema = dict[str, Any]


def with_tabs(union: Schema) -> Schema:
    """A tab for each word that may be chosen, and first the one for none."""
    kinds = sorted(union["anyOf"], key=lambda kind: kind["type"] != "null")
    return union | {"anyOf": [tab for kind in kinds for tab in _tabs(kind)]}


def simplify_optional_fields(model: Schema) -> None:
    """A field of one kind becomes a box that may stay empty. With no default in the schema, Prefect takes null too."""
    for name, field in model["properties"].items():
        field = with_tabs(field) | {"title": field["title"].capitalize()}
        if len(field["anyOf"]) == 2:
            field = field.pop("anyOf")[1] | field
            del field["default"]
        model["properties"][name] = field


def _tabs(kind: Schema) -> list[Schema]:
    words = [kind["const"]] if "const" in kind else kind.get("enum", [])
    tabs = [{"title": word, "const": word, "type": "string"} for word in words]
    return tabs or [kind | {"title": {"null": "Unset", "integer": "Number", "string": "Text"}[kind["type"]]}]
