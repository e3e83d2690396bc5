"""The commands that hand the tables to other tools."""

import os
from argparse import ArgumentParser, Namespace

import sentopic
from sentopic.commands import Commands, chosen, show_progress, with_store

_SELECTION = "tables", "since", "text", "replace"


def add_to(commands: Commands) -> None:
    load = commands.add(_load, "Load the tables into DuckDB or PostgreSQL, or bring them up to date.", with_store)
    load.add_argument(
        "target",
        nargs="?",
        default=os.environ.get("SENTOPIC_DATABASE_URL", ""),
        metavar="TARGET",
        help="A .duckdb file or a postgresql:// URL. Default: $SENTOPIC_DATABASE_URL.",
    )
    load.add_argument(
        "--schema",
        default=os.environ.get("SENTOPIC_DATABASE_SCHEMA") or None,
        help="Made if need be. Default: $SENTOPIC_DATABASE_SCHEMA, or else the database's own default.",
    )
    _with_selection(load)
    load.add_argument("--replace", action="store_true", help="Compare every row, even if another store put it there.")

    export = commands.add(_export, "Write each table as one file.", with_store)
    export.add_argument("folder", metavar="FOLDER", help="Local or s3://.")
    export.add_argument("--format", choices=["parquet", "csv"], default="parquet", help="CSV is safe in a spreadsheet.")
    _with_selection(export)
    export.add_argument("--replace", action="store_true", help="Write over files of the same names.")


def _with_selection(parser: ArgumentParser) -> None:
    parser.add_argument("--tables", metavar="NAMES", help="As in topics,topic_trends. Default: all.")
    parser.add_argument("--since", metavar="DAY", help="Only articles and days from this UTC day on, as in 2024-03-01.")
    parser.add_argument(
        "--no-text", dest="text", action="store_false", help="Leave text, excerpts, titles and metadata null."
    )


def _load(options: Namespace) -> None:
    from sentopic.display import print_lines

    show_progress()
    print_lines(sentopic.load(options.store, options.target, **chosen(options, "schema", *_SELECTION)).lines())


def _export(options: Namespace) -> None:
    from sentopic.display import print_lines

    written = sentopic.export(options.store, options.folder, **chosen(options, "format", *_SELECTION))
    print_lines(f"{address}: {n_rows:,} rows." for address, n_rows in written.items())
