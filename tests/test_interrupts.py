import signal
import time

import pytest

from sentopic.interrupts import dependable_ctrl_c


@pytest.fixture(autouse=True)
def as_in_a_terminal():
    inherited = signal.signal(signal.SIGINT, signal.default_int_handler)
    yield
    signal.signal(signal.SIGINT, inherited)


def wrapped():
    try:
        signal.raise_signal(signal.SIGINT)
    except KeyboardInterrupt:
        raise ValueError("a library's own error") from None


def in_a_finaliser():
    class Future:
        def __del__(self):
            signal.raise_signal(signal.SIGINT)

    Future()
    time.sleep(10)


@pytest.mark.parametrize("press", [wrapped, in_a_finaliser])
def test_ctrl_c_arrives_wherever_it_lands(press):
    with pytest.raises(KeyboardInterrupt), dependable_ctrl_c():
        press()


def test_other_errors_stay_as_they_are():
    with pytest.raises(ZeroDivisionError), dependable_ctrl_c():
        _ = 1 / 0
