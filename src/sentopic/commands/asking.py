"""The commands that put a question to a store, and leave it as it is."""

from argparse import Namespace

import sentopic
from sentopic.commands import Commands, with_format, with_store


def add_to(commands: Commands) -> None:
    sql = commands.add(_sql, "Query the tables with DuckDB.", with_store, with_format)
    sql.add_argument("query", metavar="QUERY")


def _sql(options: Namespace) -> None:
    from sentopic.display import PRINTERS

    PRINTERS[options.format](sentopic.Results(options.store).sql(options.query))
