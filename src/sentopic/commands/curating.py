"""The commands that change a store's topics, or what it tracks."""

from argparse import Namespace

import sentopic
from sentopic.commands import Commands, with_store
from sentopic.core.errors import SentopicError

_CHANGES = 'rename 3 "Oil prices", merge 3 7, hide 3 or show 3'


def add_to(commands: Commands) -> None:
    topics = commands.add(_topics, "List the topics, or rename, merge or hide some.", with_store)
    topics.add_argument(
        "change", nargs="*", metavar="CHANGE", help=f"As in {_CHANGES}. Of merged topics, the first stays."
    )

    track = commands.add(_track, "Keep the sentences that mention a name in the table mentions.", with_store)
    track.add_argument("name", nargs="?", metavar="NAME", help="Without one, list the tracked names.")
    how = track.add_mutually_exclusive_group()
    how.add_argument("--words", nargs="+", metavar="WORD", help="The words and phrases to match. Default: the name.")
    how.add_argument("--remove", action="store_true", help="Stop tracking it, and remove its rows.")


def _topics(options: Namespace) -> None:
    from sentopic.display import print_topics

    match options.change:
        case ["rename", topic_id, *words] if topic_id.isdecimal():
            sentopic.rename(options.store, int(topic_id), " ".join(words))
        case ["merge" | "hide" | "show" as change, *ids] if ids and all(map(str.isdecimal, ids)):
            getattr(sentopic, change)(options.store, *map(int, ids))
        case [_, *_]:
            raise SentopicError(f"To change topics, give their ids, as in: topics {_CHANGES}.")
    print_topics(sentopic.Results(options.store).topics())


def _track(options: Namespace) -> None:
    from sentopic.display import print_lines, print_table

    if options.name is None:
        if options.words or options.remove:
            raise SentopicError("Give the name first, as in: track Shell --words Shell 'Royal Dutch'")
    elif options.remove:
        sentopic.untrack(options.store, options.name)
    else:
        sentopic.track(options.store, options.name, options.words)
    tracked = sentopic.Results(options.store).tracked()
    print_table(tracked) if len(tracked) else print_lines(["No name is tracked."])
