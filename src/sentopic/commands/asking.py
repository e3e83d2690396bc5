"""The commands that put a question to a store, and leave it as it is."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace
from typing import Any

import sentopic
from sentopic.commands import Commands, chosen, show_progress, with_format, with_period, with_store
from sentopic.core.pictures import require_picture
from sentopic.infra.settings import READING, Settings


def add_to(commands: Commands) -> None:
    sql = commands.add(_sql, "Query the tables with DuckDB.", with_store, with_format)
    sql.add_argument("query", metavar="QUERY")

    shared = with_store, with_format, with_period, _with_where
    search = commands.add(_search, "Find what is nearest in meaning to a text, or to an article.", *shared)
    search.add_argument("text", nargs="*", metavar="TEXT")
    search.add_argument("--like", metavar="ARTICLE", help="In place of a text: a doc_id, source_id or url.")
    search.add_argument(
        "--unit",
        choices=["sentence", "passage", "article", "topic"],
        help="What to find. Default: sentence, or with --like article.",
    )
    search.add_argument(
        "--topic", type=int, action="append", metavar="ID", help="Only sentences on this topic. May be repeated."
    )
    search.add_argument(
        "--method",
        choices=["embedding", "lsa"],
        default="embedding",
        help="lsa goes by the archive's own use of words, and loads no encoder. Default: embedding.",
    )
    search.add_argument("--limit", type=int, default=10, metavar="N", help="Default: 10.")

    compare = commands.add(_compare, "Show how outlets, speakers or other groups differ in their topics.", *shared)
    compare.add_argument("--by", required=True, metavar="COLUMN", help="outlet, a field of the metadata, or month.")
    compare.add_argument("--within", metavar="COLUMN", help="Compare the groups apart for each value of this one.")
    compare.add_argument("--groups", nargs="+", metavar="GROUP", help="Which values of --by. Default: the 20 largest.")
    compare.add_argument("--topic", type=int, action="append", metavar="ID", help="Only this one. May be repeated.")
    compare.add_argument("--no-copies", action="store_true", help="Leave out copies, as of wire stories.")
    compare.add_argument(
        "--measure",
        choices=["topics", "new-topics"],
        help="Every row of this one table. Default: the main rows of both, or as CSV or JSON, topics.",
    )
    compare.add_argument("--plot", metavar="FILE", help="Also save the plot here, as .png, .svg or .pdf.")

    assign = commands.add(_assign, "Label files with the store's model, and store nothing.", with_store, with_format)
    assign.add_argument("sources", nargs="+", metavar="SOURCE", help="A file, folder or glob, local or s3://.")
    assign.add_argument("--out", metavar="FILE.parquet", help="Write the sentences here, however many they are.")
    for name in sorted(READING):
        assign.add_argument("--" + name.replace("_", "-"), help=Settings.model_fields[name].description)


def _with_where(parser: ArgumentParser) -> None:
    def condition(text: str) -> tuple[str, str]:
        field, equals, value = text.partition("=")
        if not (field and equals):
            raise ArgumentTypeError("give a field and its value, as in outlet=bbc.co.uk")
        return field.strip(), value.strip()

    parser.add_argument(
        "--where",
        type=condition,
        action="append",
        default=[],
        metavar="FIELD=VALUE",
        help="Only articles with this outlet, language or metadata. Repeat a field to allow several values.",
    )


def _selection(options: Namespace) -> dict[str, Any]:
    where = {field: [value for own, value in options.where if own == field] for field, _ in options.where}
    return chosen(options, "store", "since", "until") | {"where": where}


def _sql(options: Namespace) -> None:
    from sentopic.display import PRINTERS

    PRINTERS[options.format](sentopic.Results(options.store).sql(options.query))


def _search(options: Namespace) -> None:
    from sentopic.answers import print_hits
    from sentopic.display import PRINTERS

    show_progress()
    given = chosen(options, "like", "unit", "limit", "method") | _selection(options)
    hits = sentopic.search(text=" ".join(options.text), topics=options.topic, **given)
    (PRINTERS | {"table": print_hits})[options.format](hits)


def _compare(options: Namespace) -> None:
    from sentopic.answers import print_comparison
    from sentopic.display import PRINTERS

    show_progress()
    require_picture(options.plot)
    given = chosen(options, "by", "within", "groups") | _selection(options)
    comparison = sentopic.compare(topics=options.topic, copies=not options.no_copies, **given)
    if options.plot:
        comparison.plot().savefig(options.plot)
    if options.format == "table" and not options.measure:
        print_comparison(comparison, every_row=bool(options.topic))
    else:
        PRINTERS[options.format](comparison.new_topics if options.measure == "new-topics" else comparison.topics)


def _assign(options: Namespace) -> None:
    from sentopic.display import PRINTERS, print_lines

    show_progress()
    given = chosen(options, "sources", "store", *READING)
    if options.out:
        from sentopic.flows.assignment import assign_to_file

        print_lines([f"Sentences written to {options.out}: {assign_to_file(options.out, **given):,}."])
    elif options.format == "table":
        PRINTERS["table"](
            sentopic.assign(**given).select(["record", "sentence_index", "topic_id", "label", "probability", "text"])
        )
    else:
        PRINTERS[options.format](sentopic.assign(**given))
