"""The values with which prefect.yaml fills the deployments' forms."""

import os
from collections.abc import Mapping

from sentopic.core.errors import SentopicError
from sentopic.infra.locations import require_absolute

SOURCE, STORE, SCHEDULER = "SENTOPIC_SOURCE", "SENTOPIC_STORE", "SENTOPIC_SCHEDULER"


def from_environment(environment: Mapping[str, str] = os.environ) -> dict[str, object]:
    """A step of `prefect deploy`, which by itself would take any address, and schedule nights that lack one."""
    sources = [require_absolute(line) for line in environment.get(SOURCE, "").splitlines() if line]
    given: dict[str, object] = {SCHEDULER: environment.get(SCHEDULER, ""), "is_complete": bool(sources)}
    if store := environment.get(STORE):
        given[STORE] = require_absolute(store)
    elif sources:
        raise SentopicError(f"The sources need a store: set {STORE}, or give `sentopic serve` a --store.")
    return given | ({SOURCE: sources} if sources else {})
