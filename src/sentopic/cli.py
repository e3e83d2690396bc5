"""The command line. Each command imports what it needs when it runs, so that the others start quickly."""

import argparse
import io
import logging
import os
import sys
from collections.abc import Sequence
from dataclasses import asdict
from typing import Any

from sentopic.core.errors import SentopicError
from sentopic.infra.settings import Settings
from sentopic.interrupts import dependable_ctrl_c


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8")  # articles hold any character, whatever the locale
    try:
        with dependable_ctrl_c():
            options.command(options)
        sys.stdout.flush()
    except BrokenPipeError:  # as after `| head`
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except (SentopicError, OSError) as error:
        print(f"sentopic: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("sentopic: interrupted.", file=sys.stderr)
        return 130
    return 0


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="sentopic", description="A topic for every sentence of a news archive.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    store = argparse.ArgumentParser(add_help=False)
    from_environment = os.environ.get("SENTOPIC_STORE")
    store.add_argument(
        "--store",
        default=from_environment,
        required=not from_environment,
        help="The folder or s3:// prefix that holds the results. Default: $SENTOPIC_STORE.",
    )

    cluster = argparse.ArgumentParser(add_help=False)
    cluster.add_argument("--scheduler", metavar="ADDRESS", help="A Dask scheduler to use instead of local workers.")
    output = argparse.ArgumentParser(add_help=False)
    output.add_argument("--format", choices=["table", "csv", "json"], default="table")

    sources = argparse.ArgumentParser(add_help=False)
    sources.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="A file, folder or glob, local or s3://. {date} lists only recent days.",
    )
    settings = sources.add_argument_group("settings", Settings.__doc__)
    for name, field in Settings.model_fields.items():
        settings.add_argument("--" + name.replace("_", "-"), help=field.description)

    run = commands.add_parser(
        "run", parents=[store, cluster, sources], help="Give the sentences of new articles their topics."
    )
    run.set_defaults(command=_run)
    run.add_argument("--refit", action="store_true", help="Train afresh on all articles, and relabel them.")

    inspect = commands.add_parser("inspect", parents=[sources], help="Show in seconds what a run would read.")
    inspect.set_defaults(command=_inspect)
    inspect.add_argument("--store", default=from_environment, help="Take its settings, and skip the files it has.")
    inspect.add_argument("--all", action="store_true", help="Read everything, however long that takes.")
    inspect.add_argument("--format", choices=["text", "json"], default="text")

    relabel = commands.add_parser(
        "relabel", parents=[store, cluster], help="Label all stored sentences with the current model."
    )
    relabel.set_defaults(command=_relabel)

    topics = commands.add_parser("topics", parents=[store], help="List the topics, or rename one.")
    topics.set_defaults(command=_topics)
    topics.add_argument("change", nargs="*", metavar="rename ID NAME", help="Give a topic a name that lasts.")

    sql = commands.add_parser("sql", parents=[store, output], help="Query the tables with DuckDB.")
    sql.set_defaults(command=_sql)
    sql.add_argument("query", metavar="QUERY")

    sweep = commands.add_parser(
        "sweep", parents=[store, cluster, output], help="Score several numbers of topics. The store stays as it is."
    )
    sweep.set_defaults(command=_sweep)
    sweep.add_argument(
        "--topics",
        nargs="+",
        default=[],
        metavar="K",
        help="Numbers of topics or auto, as in 10,20,auto. Default: the store's number, half of it and twice it.",
    )
    sweep.add_argument("--model", help="The model to fit. Default: the store's.")
    sweep.add_argument("--seed", help="The seed for training. Default: the store's.")
    sweep.add_argument("--plot", metavar="FILE", help="Also save the plot here, as .png, .svg or .pdf.")
    return parser


def _run(options: argparse.Namespace) -> None:
    from sentopic.display import print_lines
    from sentopic.flows.launch import run

    _show_progress()
    summary = run(
        options.sources, options.store, refit=options.refit, scheduler=options.scheduler, **_settings(options)
    )
    print_lines(summary.lines())


def _relabel(options: argparse.Namespace) -> None:
    from sentopic.display import print_lines
    from sentopic.flows.launch import relabel

    _show_progress()
    print_lines(relabel(options.store, scheduler=options.scheduler).lines())


def _inspect(options: argparse.Namespace) -> None:
    from sentopic.core.json_values import to_json
    from sentopic.display import print_lines
    from sentopic.flows.launch import inspect

    report = inspect(options.sources, options.store, everything=options.all, **_settings(options))
    print_lines([to_json(asdict(report))] if options.format == "json" else report.lines())


def _settings(options: argparse.Namespace) -> dict[str, Any]:
    return {name: getattr(options, name) for name in Settings.model_fields}


def _sweep(options: argparse.Namespace) -> None:
    from sentopic.display import PRINTERS
    from sentopic.flows.launch import sweep

    _show_progress()
    topics = " ".join(options.topics).replace(",", " ").split()
    chosen = {name: getattr(options, name) for name in ("model", "seed", "scheduler", "plot")}
    PRINTERS[options.format](sweep(options.store, topics, **chosen))


def _show_progress() -> None:
    from sentopic.infra.environment import quiet_libraries

    quiet_libraries()
    progress = logging.getLogger("sentopic")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)


def _topics(options: argparse.Namespace) -> None:
    from sentopic.display import print_topics
    from sentopic.infra.results import Results

    match options.change:
        case ["rename", topic_id, *words] if topic_id.isdecimal():
            from sentopic.infra.curation import rename

            rename(options.store, int(topic_id), " ".join(words))
        case [_, *_]:
            raise SentopicError('To name a topic, give its id and the name: topics rename 3 "Oil prices"')
    print_topics(Results(options.store).topics())


def _sql(options: argparse.Namespace) -> None:
    from sentopic.display import PRINTERS
    from sentopic.infra.results import Results

    PRINTERS[options.format](Results(options.store).sql(options.query))
