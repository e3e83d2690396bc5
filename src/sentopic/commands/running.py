"""The commands that run a flow, and those that tell how a run would go or went."""

from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING

import sentopic
from sentopic.commands import Commands, chosen, default_store, show_progress, with_cluster, with_store
from sentopic.infra.settings import Settings

if TYPE_CHECKING:
    from sentopic.flows.summary import RunSummary


def add_to(commands: Commands) -> None:
    run = commands.add(
        _run, "Give the sentences of new articles their topics.", with_store, with_cluster, _with_load, _with_sources
    )
    run.add_argument("--refit", action="store_true", help="Train afresh on all articles, and relabel them.")

    inspect = commands.add(_inspect, "Show in seconds what a run would read.", _with_sources)
    inspect.add_argument("--store", default=default_store(), help="Take its settings, and skip the files it has.")
    inspect.add_argument("--all", action="store_true", help="Read everything, however long that takes.")
    inspect.add_argument("--format", choices=["text", "json"], default="text")

    commands.add(_relabel, "Label all stored sentences with the current model.", with_store, with_cluster, _with_load)

    backfill = commands.add(
        _backfill,
        "Take in years of archive, in slices, newest first.",
        with_store,
        with_cluster,
        _with_load,
        _with_sources,
    )
    backfill.add_argument(
        "--slice-size", type=int, metavar="N", help="Articles per slice. Default: 20,000, or a fiftieth of more."
    )

    reencode = commands.add(
        _reencode, "Encode every sentence afresh. Topics keep their ids.", with_store, with_cluster, _with_load
    )
    reencode.add_argument("--encoder", help="By name or folder. Default: the store's, as it is today.")

    status = commands.add(_status, "Show how the store stands, and its last runs.", with_store)
    status.add_argument("--json", action="store_true", help="As one JSON object.")
    status.add_argument("--max-age", metavar="AGE", help="Fail if no new article came in this time, such as 26h or 2d.")

    rollback = commands.add(
        _rollback, "Publish the store as it was after an earlier run.", with_store, with_cluster, _with_load
    )
    rollback.add_argument("run_id", nargs="?", metavar="RUN", help="Its id, or the start. Default: the last but one.")

    verify = commands.add(_verify, "Check every file against the manifest.", with_store, with_cluster)
    verify.add_argument("--repair", action="store_true", help="Make damaged files anew, if need be from the sources.")
    verify.add_argument("--drop-lost", action="store_true", help="Go on without the articles that no source has.")

    forget = commands.add(_forget, "Remove retracted articles for good.", with_store, with_cluster, _with_load)
    forget.add_argument("articles", nargs="+", metavar="ARTICLE", help="Its doc_id, source_id or url.")
    forget.add_argument("--with-copies", action="store_true", help="Also remove every other article of its story.")

    serve = commands.add(
        _serve, "Start the Prefect UI with the deployments, a worker, and the MLflow UI.", with_cluster, _with_load
    )
    serve.add_argument("sources", nargs="*", metavar="SOURCE", help="With a store, what the nightly schedule reads.")
    serve.add_argument("--store", default=default_store(), help="For the forms. Default: $SENTOPIC_STORE.")
    serve.add_argument("--port", type=int, default=4200, help="Of the Prefect UI. Default: 4200.")
    serve.add_argument("--mlflow-port", type=int, default=5000, help="Of the MLflow UI. Default: 5000.")


def _with_load(parser: ArgumentParser) -> None:
    parser.add_argument("--load", action="store_true", help="End each run by loading into $SENTOPIC_DATABASE_URL.")


def _with_sources(parser: ArgumentParser) -> None:
    parser.add_argument(
        "sources",
        nargs="+",
        metavar="SOURCE",
        help="A file, folder or glob, local or s3://. {date} lists only recent days.",
    )
    settings = parser.add_argument_group("settings", Settings.__doc__)
    for name, field in Settings.model_fields.items():
        settings.add_argument("--" + name.replace("_", "-"), help=field.description)


def _run(options: Namespace) -> None:
    _launch(sentopic.run, options, "sources", "refit", "load", *Settings.model_fields)


def _backfill(options: Namespace) -> None:
    _launch(sentopic.backfill, options, "sources", "slice_size", "load", *Settings.model_fields)


def _relabel(options: Namespace) -> None:
    _launch(sentopic.relabel, options, "load")


def _reencode(options: Namespace) -> None:
    _launch(sentopic.reencode, options, "encoder", "load")


def _rollback(options: Namespace) -> None:
    _launch(sentopic.rollback, options, "run_id", "load")


def _verify(options: Namespace) -> None:
    _launch(sentopic.verify, options, "repair", "drop_lost")


def _forget(options: Namespace) -> None:
    _launch(sentopic.forget, options, "articles", "with_copies", "load")


def _serve(options: Namespace) -> None:
    show_progress()
    from sentopic.flows.serve import serve

    serve(**chosen(options, "sources", "store", "port", "mlflow_port", "scheduler", "load"))


def _status(options: Namespace) -> None:
    from sentopic.core.json_values import to_json
    from sentopic.display import print_lines, print_runs
    from sentopic.infra.status import duration

    max_age = None if options.max_age is None else duration(options.max_age)
    found = sentopic.status(options.store)
    if options.json:
        print_lines([to_json(asdict(found))])
    else:
        print_lines([*found.lines(), ""])
        print_runs(found.runs)
    if max_age is not None:
        found.require_newer_than(max_age)


def _inspect(options: Namespace) -> None:
    from sentopic.core.json_values import to_json
    from sentopic.display import print_lines

    report = sentopic.inspect(everything=options.all, **chosen(options, "sources", "store", *Settings.model_fields))
    print_lines([to_json(asdict(report))] if options.format == "json" else report.lines())


def _launch(function: Callable[..., "RunSummary"], options: Namespace, *names: str) -> None:
    from sentopic.display import print_lines

    show_progress()
    print_lines(function(**chosen(options, "store", "scheduler", *names)).lines())
