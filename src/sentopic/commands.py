"""What each command does. Each imports what it needs when it runs, so that the others start quickly."""

import logging
from argparse import Namespace
from collections.abc import Callable
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

import sentopic
from sentopic.core.errors import SentopicError
from sentopic.infra.settings import Settings

if TYPE_CHECKING:
    from sentopic.flows.summary import RunSummary


def run(options: Namespace) -> None:
    _launch(sentopic.run, options, "sources", "refit", *Settings.model_fields)


def backfill(options: Namespace) -> None:
    _launch(sentopic.backfill, options, "sources", "slice_size", *Settings.model_fields)


def relabel(options: Namespace) -> None:
    _launch(sentopic.relabel, options)


def reencode(options: Namespace) -> None:
    _launch(sentopic.reencode, options, "encoder")


def rollback(options: Namespace) -> None:
    _launch(sentopic.rollback, options, "run_id")


def verify(options: Namespace) -> None:
    _launch(sentopic.verify, options, "repair", "drop_lost")


def forget(options: Namespace) -> None:
    _launch(sentopic.forget, options, "articles", "with_copies")


def serve(options: Namespace) -> None:
    _show_progress()
    from sentopic.flows.serve import serve

    serve(**_chosen(options, "sources", "store", "port", "mlflow_port", "scheduler"))


def status(options: Namespace) -> None:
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


def inspect(options: Namespace) -> None:
    from sentopic.core.json_values import to_json
    from sentopic.display import print_lines

    report = sentopic.inspect(everything=options.all, **_chosen(options, "sources", "store", *Settings.model_fields))
    print_lines([to_json(asdict(report))] if options.format == "json" else report.lines())


def sweep(options: Namespace) -> None:
    from sentopic.display import PRINTERS

    _show_progress()
    topics = " ".join(options.topics).replace(",", " ").split()
    chosen = _chosen(options, "model", "seed", "scheduler", "plot")
    PRINTERS[options.format](sentopic.sweep(options.store, topics, **chosen))


def topics(options: Namespace) -> None:
    from sentopic.display import print_topics

    match options.change:
        case ["rename", topic_id, *words] if topic_id.isdecimal():
            sentopic.rename(options.store, int(topic_id), " ".join(words))
        case [_, *_]:
            raise SentopicError('To name a topic, give its id and the name: topics rename 3 "Oil prices"')
    print_topics(sentopic.Results(options.store).topics())


def sql(options: Namespace) -> None:
    from sentopic.display import PRINTERS

    PRINTERS[options.format](sentopic.Results(options.store).sql(options.query))


def _launch(function: Callable[..., "RunSummary"], options: Namespace, *names: str) -> None:
    from sentopic.display import print_lines

    _show_progress()
    print_lines(function(**_chosen(options, "store", "scheduler", *names)).lines())


def _chosen(options: Namespace, *names: str) -> dict[str, Any]:
    return {name: getattr(options, name) for name in names}


def _show_progress() -> None:
    from sentopic.infra.environment import quiet_libraries

    quiet_libraries()
    progress = logging.getLogger("sentopic")
    progress.addHandler(logging.StreamHandler())
    progress.setLevel(logging.INFO)
