"""Targets for `sentopic load`, and what they hold."""

from collections import Counter
from contextlib import contextmanager

import duckdb
import psycopg
import pytest

from sentopic import cli
from sentopic.core.tables import PUBLISHED

import postgres
from queries import snapshot

ON_POSTGRES = pytest.param("postgres", marks=pytest.mark.slow)


@pytest.fixture(scope="module")
def new_database(tmp_path_factory):
    with postgres.server(tmp_path_factory.mktemp("postgres")) as make:
        yield make


@pytest.fixture(params=["duckdb", ON_POSTGRES])
def target(request, tmp_path):
    return str(tmp_path / "news.duckdb") if request.param == "duckdb" else request.getfixturevalue("new_database")()


@pytest.fixture
def main(monkeypatch):
    """The command line in this process, whose logging and environment it leaves as they are."""
    for module in ("loading", "running"):
        monkeypatch.setattr(f"sentopic.commands.{module}.show_progress", lambda: None)
    return cli.main


def is_postgres(target):
    return str(target).startswith("postgresql:")


@contextmanager
def connected(target, read_only=False):
    if is_postgres(target):
        opened = psycopg.connect(target, autocommit=True, options="-c lock_timeout=5s")
    else:
        opened = duckdb.connect(target, read_only=read_only)
    with opened as connection:
        connection.execute("SET TimeZone = 'UTC'")
        yield connection


def execute(target, sql):
    with connected(target) as connection:
        connection.execute(sql)


def fetch(target, sql):
    with connected(target, read_only=True) as connection:
        return connection.execute(sql).fetchall()


def contents(target, schema=""):
    with connected(target, read_only=True) as connection:
        queries = {
            table.name: f"SELECT {', '.join(table.schema.names)} FROM {schema}{table.name}" for table in PUBLISHED
        }
        return {name: Counter(connection.execute(query).fetchall()) for name, query in queries.items()}


def assert_holds(target, store, schema=""):
    assert contents(target, schema) == {name: Counter(rows) for name, rows in snapshot(store).items()}
