"""The optional last step of a flow, which brings a SQL database up to date with the store."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

from prefect import flow
from prefect.artifacts import create_markdown_artifact
from prefect.blocks.system import Secret

from sentopic.core.errors import SentopicError
from sentopic.flows.forms import StoreAddress
from sentopic.flows.progress import Progress
from sentopic.infra.loading import is_file, refresh
from sentopic.infra.locations import require_absolute
from sentopic.infra.store import Store

DATABASE_URL, DATABASE_SCHEMA = "SENTOPIC_DATABASE_URL", "SENTOPIC_DATABASE_SCHEMA"
SECRET_BLOCK = "sentopic-database-url"


@flow(name="sentopic-load", persist_result=False)
def load_flow(store: StoreAddress) -> None:
    """Bring the SQL database up to date. The worker's SENTOPIC_DATABASE_URL or a Secret block says which."""
    _load(Store(require_absolute(store)))


@contextmanager
def then_load(store: str, is_wanted: bool) -> Iterator[None]:
    """Load once the block ends, even if it published nothing: an earlier load may have failed."""
    if not is_wanted:
        yield
        return
    source = Store(require_absolute(store))
    before = source.head_number()
    try:
        yield
    except SentopicError as error:
        if source.head_number() > before:  # as when one file of many was unreadable
            try:
                _load(source)
            except SentopicError as failure:
                raise SentopicError(f"{error}\n{failure}") from None
        raise
    _load(source)


def _load(store: Store) -> None:
    progress = Progress()
    try:
        lines = refresh(store.location, _target(), os.environ.get(DATABASE_SCHEMA) or None).lines()
    except (SentopicError, OSError) as error:
        raise SentopicError(f"The store is sound, but the database could not be loaded. {error}") from None
    for line in lines:
        progress.say(f"{'load':8} {line}")
    create_markdown_artifact("\n".join(f"    {line}" for line in lines), key="sentopic-load")


def _target() -> str:
    """Never a parameter of a flow or a task, since Prefect keeps those in plain text."""
    if not (target := os.environ.get(DATABASE_URL)):
        try:
            target = str(Secret.load(SECRET_BLOCK, _sync=True).get())  # type: ignore
        except ValueError:
            raise SentopicError(
                f"Name it in {DATABASE_URL}, or in a Prefect Secret block called {SECRET_BLOCK}."
            ) from None
    return require_absolute(target) if is_file(target) else target
