"""Ctrl-C that always arrives as KeyboardInterrupt, wherever in the libraries it lands."""

import os
import signal
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def dependable_ctrl_c() -> Iterator[None]:
    if signal.getsignal(signal.SIGINT) is not signal.default_int_handler:  # as in a background job
        yield
        return
    pressed = threading.Event()

    def interrupt(*_signal: object) -> None:
        pressed.set()
        raise KeyboardInterrupt

    def repeat_if_lost(lost: "sys.UnraisableHookArgs") -> None:
        # Python drops an exception raised in a finaliser, and Dask runs one for every finished task.
        if lost.exc_type is KeyboardInterrupt:
            threading.Timer(0.05, os.kill, (os.getpid(), signal.SIGINT)).start()
        else:
            previous_hook(lost)

    previous_hook, sys.unraisablehook = sys.unraisablehook, repeat_if_lost
    signal.signal(signal.SIGINT, interrupt)
    try:
        yield
    except Exception:
        if pressed.is_set():  # pydantic turns one that lands in its callbacks into an error of its own
            raise KeyboardInterrupt from None
        raise
    finally:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.unraisablehook = previous_hook
