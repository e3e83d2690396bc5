"""Strict JSON from whatever Arrow and the readers produce."""

import json
import math
from datetime import date
from decimal import Decimal
from typing import Any


def to_json(value: object, *, sort_keys: bool = False) -> str:
    return json.dumps(_plain(value), ensure_ascii=False, sort_keys=sort_keys, default=str)


def _plain(value: Any) -> Any:
    match value:
        case dict():
            return {key: _plain(item) for key, item in value.items()}
        case list() | tuple():
            return [_plain(item) for item in value]
        case Decimal():  # DuckDB's type for a sum of integers
            return int(value) if value == value.to_integral_value() else float(value)
        case float() if not math.isfinite(value):
            return None
        case date():
            return value.isoformat()
    return value
