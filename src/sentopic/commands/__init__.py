"""What the commands share. Each imports what it needs when it runs, so that the others start quickly."""

import logging
import os
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from typing import Any

Command = Callable[[Namespace], None]
Options = Callable[[ArgumentParser], None]


class Commands:
    def __init__(self, parser: ArgumentParser) -> None:
        self._subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def add(self, command: Command, purpose: str, *shared: Options) -> ArgumentParser:
        """Under the function's name, without a leading underscore."""
        parser = self._subparsers.add_parser(command.__name__.lstrip("_"), help=purpose, description=purpose)
        parser.set_defaults(command=command)
        for add_options in shared:
            add_options(parser)
        return parser


def default_store() -> str | None:
    return os.environ.get("SENTOPIC_STORE")


def with_store(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--store",
        default=default_store(),
        required=not default_store(),
        help="The folder or s3:// prefix that holds the results. Default: $SENTOPIC_STORE.",
    )


def with_cluster(parser: ArgumentParser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="A Dask scheduler to use instead of local workers.")


def with_format(parser: ArgumentParser) -> None:
    parser.add_argument("--format", choices=["table", "csv", "json"], default="table")


def with_period(parser: ArgumentParser) -> None:
    parser.add_argument("--since", metavar="DAY", help="Only articles from this UTC day on, as in 2024-03-01.")
    parser.add_argument("--until", metavar="DAY", help="Only articles up to and including this day.")


def chosen(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def show_progress() -> None:
    from sentopic.infra.environment import quiet_libraries

    quiet_libraries()
    progress = logging.getLogger("sentopic")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
