"""The values with which prefect.yaml fills the deployments' forms."""

import os
from collections.abc import Mapping

from sentopic.core.errors import SentopicError
from sentopic.infra.dated_sources import fixed_folder, is_dated
from sentopic.infra.locations import require_absolute

SOURCE, STORE, SCHEDULER, LOAD = "SENTOPIC_SOURCE", "SENTOPIC_STORE", "SENTOPIC_SCHEDULER", "SENTOPIC_LOAD"


def from_environment(environment: Mapping[str, str] = os.environ) -> dict[str, object]:
    """A step of `prefect deploy`, which by itself would take any address, and schedule nights that lack one."""
    sources = [require_absolute(line) for line in environment.get(SOURCE, "").splitlines() if line]
    store = environment.get(STORE)
    if sources and not store:
        raise SentopicError(f"The sources need a store: set {STORE}, or give `sentopic serve` a --store.")
    if (load := environment.get(LOAD, "").lower() or "false") not in ("true", "false"):
        raise SentopicError(f"{LOAD} is true or false. The database's address goes in SENTOPIC_DATABASE_URL.")
    fields = {
        STORE: store and require_absolute(store),
        SOURCE: sources,
        f"{SOURCE}_UNDATED": [fixed_folder(source) if is_dated(source) else source for source in sources],
    }
    filled = {name: value for name, value in fields.items() if value}  # Prefect leaves the others empty
    return {**filled, SCHEDULER: environment.get(SCHEDULER, ""), LOAD: load == "true", "has_nights": bool(sources)}
