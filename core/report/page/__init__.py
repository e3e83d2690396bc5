"""The report as one HTML file, from the files beside this one."""

import base64
import hashlib
import html
from importlib import resources
from string import Template

from sentopic.core.report.room import Row, serialised

# They share one scope, in this order.
_SCRIPTS = (
    "elements",
    "data",
    "parts",
    "chart",
    "overview",
    "topic",
    "trends",
    "map",
    "themes",
    "reader",
    "about",
    "app",
)


def page(contents: Row) -> bytes:
    script, style = "\n".join(_source(f"{name}.js") for name in _SCRIPTS), _source("report.css")
    # Should text ever be taken for markup, the browser will still run nothing of it, and fetch nothing.
    policy = (
        f"default-src 'none'; script-src {_hash(script)}; style-src {_hash(style)}; img-src data:; "
        "base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
    )
    parts = {"name": html.escape(contents["name"]), "policy": policy, "style": style, "script": script}
    return Template(_source("report.html")).substitute(parts, data=serialised(contents)).encode(errors="replace")


def _source(name: str) -> str:
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def _hash(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
