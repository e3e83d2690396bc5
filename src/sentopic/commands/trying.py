"""The commands that try models on a store, and leave it as it is."""

from argparse import Namespace

import sentopic
from sentopic.commands import Commands, chosen, show_progress, with_cluster, with_format, with_store
from sentopic.core.model.catalogue import KINDS
from sentopic.core.pictures import require_picture

_PICTURE = "as .png, .svg or .pdf"


def add_to(commands: Commands) -> None:
    shared = with_store, with_cluster, with_format
    sweep = commands.add(_sweep, "Score several numbers of topics. The store stays as it is.", *shared)
    sweep.add_argument("--model", help="The model to fit. Default: the store's.")

    evaluate = commands.add(_evaluate, "Score several models side by side. The store stays as it is.", *shared)
    evaluate.add_argument(
        "--models", nargs="+", default=[], metavar="NAME", help=f"Any of {', '.join(KINDS)}. Default: all installed."
    )
    evaluate.add_argument("--label-column", metavar="COLUMN", help="A field of the articles to score topics against.")
    evaluate.add_argument("--words", action="store_true", help="Print each model's topics, in place of the scores.")
    evaluate.add_argument("--maps", metavar="FILE", help=f"Also save the topic maps here, {_PICTURE}.")

    for parser, usual in (sweep, "the store's, half of it and twice it"), (evaluate, "the store's, or a model's own"):
        advice = f"Numbers of topics or auto, as in 10,20,auto. Default: {usual}."
        parser.add_argument("--topics", nargs="+", default=[], metavar="K", help=advice)
        parser.add_argument("--seed", help="The seed for training. Default: the store's.")
        parser.add_argument("--plot", metavar="FILE", help=f"Also save the plot of the scores here, {_PICTURE}.")


def _sweep(options: Namespace) -> None:
    from sentopic.display import PRINTERS

    show_progress()
    given = chosen(options, "model", "seed", "scheduler", "plot")
    PRINTERS[options.format](sentopic.sweep(options.store, _listed(options.topics), **given))


def _evaluate(options: Namespace) -> None:
    from sentopic.display import PRINTERS

    require_picture(options.plot)
    require_picture(options.maps)
    show_progress()
    given = chosen(options, "label_column", "seed", "scheduler")
    found = sentopic.evaluate(options.store, _listed(options.models), _listed(options.topics), **given)
    for file, draw in (options.plot, found.plot), (options.maps, found.maps):
        if file:
            draw().savefig(file)
    PRINTERS[options.format](found.topics if options.words else found.scores)  # last, since `| head` ends us


def _listed(words: list[str]) -> list[str]:
    return " ".join(words).replace(",", " ").split()
