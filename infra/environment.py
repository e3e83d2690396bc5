"""Defaults for the libraries underneath. They read these once, so set them before their first import."""

import os
from pathlib import Path

_PRIVATE = {
    "DO_NOT_TRACK": "1",
    "HF_HUB_DISABLE_TELEMETRY": "1",
    "MLFLOW_DISABLE_TELEMETRY": "true",
    "PREFECT_SERVER_ANALYTICS_ENABLED": "false",
}
_QUIET = {
    "DASK_LOGGING": "{'distributed': 'critical', 'distributed.client': 'critical'}",
    "HF_HUB_DISABLE_PROGRESS_BARS": "1",
    "HF_HUB_VERBOSITY": "error",
    "MLFLOW_LOGGING_LEVEL": "ERROR",
    "PREFECT_LOGGING_HANDLERS_CONSOLE_LEVEL": "CRITICAL",
    "PREFECT_SERVER_LOGGING_LEVEL": "CRITICAL",
}


def set_defaults(variables: dict[str, str]) -> None:
    for name, value in variables.items():
        os.environ.setdefault(name, value)


def disable_telemetry() -> None:
    set_defaults(_PRIVATE)


def quiet_libraries() -> None:
    """Leave the terminal to sentopic's own progress. Prefect's server still receives every log."""
    set_defaults(_QUIET)


def home() -> Path:
    """Where the embedded MLflow keeps its database and artifacts."""
    folder = Path(os.environ.get("SENTOPIC_HOME") or "~/.sentopic").expanduser().resolve()
    folder.mkdir(parents=True, exist_ok=True)
    return folder
