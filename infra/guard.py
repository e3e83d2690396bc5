"""Runs a command for as long as standard input is open: python -m sentopic.infra.guard COMMAND...

A pipe closes however its writer ends, even by SIGKILL. The command then ends with all that it started.
"""

import select
import signal
import subprocess
import sys
from contextlib import suppress

import psutil

_SECONDS_BETWEEN_LOOKS = 0.5
_SECONDS_TO_STOP = 15


def main() -> int:
    signal.signal(signal.SIGINT, signal.SIG_DFL)  # a background job ignores it, but Prefect's worker stops through it
    command = subprocess.Popen(sys.argv[1:], stdin=subprocess.DEVNULL)
    # Flow runs leave the process group, and could not be traced once their worker had died.
    family: set[psutil.Process] = set()
    is_released = False
    while not is_released and command.poll() is None:
        is_released = bool(select.select([sys.stdin], [], [], _SECONDS_BETWEEN_LOOKS)[0])
        family = {process for process in family if process.is_running()} | _descendants()

    for number in (signal.SIGTERM, signal.SIGKILL):
        for process in family:
            with suppress(psutil.NoSuchProcess):
                process.send_signal(number)
        family = set(psutil.wait_procs(family, _SECONDS_TO_STOP)[1]) | _descendants()
    return int(command.returncode != 0)


def _descendants() -> set[psutil.Process]:
    return set(psutil.Process().children(recursive=True))


if __name__ == "__main__":
    sys.exit(main())
