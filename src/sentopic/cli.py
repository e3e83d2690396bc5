"""The command line: how it starts and ends."""

import argparse
import io
import os
import sys
from collections.abc import Sequence

from sentopic.commands import Commands, asking, curating, loading, reporting, running, trying
from sentopic.core.errors import SentopicError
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
    commands = Commands(parser)
    for group in (running, trying, curating, asking, reporting, loading):
        group.add_to(commands)
    return parser
