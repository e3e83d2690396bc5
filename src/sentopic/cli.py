"""The command line: its options, and how it ends."""

import argparse
import io
import os
import sys
from collections.abc import Callable, Sequence

from sentopic import commands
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
    subparsers = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(
        function: Callable[[argparse.Namespace], None], purpose: str, *parents: argparse.ArgumentParser
    ) -> argparse.ArgumentParser:
        own = subparsers.add_parser(function.__name__, parents=parents, help=purpose, description=purpose)
        own.set_defaults(command=function)
        return own

    store, cluster, output, sources = (argparse.ArgumentParser(add_help=False) for _ in range(4))
    from_environment = os.environ.get("SENTOPIC_STORE")
    store.add_argument(
        "--store",
        default=from_environment,
        required=not from_environment,
        help="The folder or s3:// prefix that holds the results. Default: $SENTOPIC_STORE.",
    )
    cluster.add_argument("--scheduler", metavar="ADDRESS", help="A Dask scheduler to use instead of local workers.")
    output.add_argument("--format", choices=["table", "csv", "json"], default="table")
    sources.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="A file, folder or glob, local or s3://. {date} lists only recent days.",
    )
    settings = sources.add_argument_group("settings", Settings.__doc__)
    for name, field in Settings.model_fields.items():
        settings.add_argument("--" + name.replace("_", "-"), help=field.description)

    run = command(commands.run, "Give the sentences of new articles their topics.", store, cluster, sources)
    run.add_argument("--refit", action="store_true", help="Train afresh on all articles, and relabel them.")

    inspect = command(commands.inspect, "Show in seconds what a run would read.", sources)
    inspect.add_argument("--store", default=from_environment, help="Take its settings, and skip the files it has.")
    inspect.add_argument("--all", action="store_true", help="Read everything, however long that takes.")
    inspect.add_argument("--format", choices=["text", "json"], default="text")

    topics = command(commands.topics, "List the topics, or rename one.", store)
    topics.add_argument("change", nargs="*", metavar="rename ID NAME", help="Give a topic a name that lasts.")

    sql = command(commands.sql, "Query the tables with DuckDB.", store, output)
    sql.add_argument("query", metavar="QUERY")

    sweep = command(
        commands.sweep, "Score several numbers of topics. The store stays as it is.", store, cluster, output
    )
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

    command(commands.relabel, "Label all stored sentences with the current model.", store, cluster)

    backfill = command(commands.backfill, "Take in years of archive, in slices, newest first.", store, cluster, sources)
    backfill.add_argument(
        "--slice-size", type=int, metavar="N", help="Articles per slice. Default: 20,000, or a fiftieth of more."
    )

    reencode = command(commands.reencode, "Encode every sentence afresh. Topics keep their ids.", store, cluster)
    reencode.add_argument("--encoder", help="By name or folder. Default: the store's, as it is today.")

    status = command(commands.status, "Show how the store stands, and its last runs.", store)
    status.add_argument("--json", action="store_true", help="As one JSON object.")
    status.add_argument("--max-age", metavar="AGE", help="Fail if no new article came in this time, such as 26h or 2d.")

    rollback = command(commands.rollback, "Publish the store as it was after an earlier run.", store, cluster)
    rollback.add_argument("run_id", nargs="?", metavar="RUN", help="Its id, or the start. Default: the last but one.")

    verify = command(commands.verify, "Check every file against the manifest.", store, cluster)
    verify.add_argument("--repair", action="store_true", help="Make damaged files anew, if need be from the sources.")
    verify.add_argument("--drop-lost", action="store_true", help="Go on without the articles that no source has.")

    forget = command(commands.forget, "Remove retracted articles for good.", store, cluster)
    forget.add_argument("articles", nargs="+", metavar="ARTICLE", help="Its doc_id, source_id or url.")
    forget.add_argument("--with-copies", action="store_true", help="Also remove every other article of its story.")

    serve = command(commands.serve, "Start the Prefect UI with the deployments, a worker, and the MLflow UI.", cluster)
    serve.add_argument("sources", nargs="*", metavar="SOURCE", help="With a store, what the nightly schedule reads.")
    serve.add_argument("--store", default=from_environment, help="For the forms. Default: $SENTOPIC_STORE.")
    serve.add_argument("--port", type=int, default=4200, help="Of the Prefect UI. Default: 4200.")
    serve.add_argument("--mlflow-port", type=int, default=5000, help="Of the MLflow UI. Default: 5000.")
    return parser
