"""The command that writes the report."""

from argparse import Namespace

import sentopic
from sentopic.commands import Commands, with_store


def add_to(commands: Commands) -> None:
    report = commands.add(_report, "Write the topics, trends and a sample of articles as one HTML file.", with_store)
    report.add_argument(
        "--out", default="report.html", metavar="FILE.html", help="A path or an s3:// address. Default: %(default)s."
    )


def _report(options: Namespace) -> None:
    print(sentopic.report(options.store, options.out))
