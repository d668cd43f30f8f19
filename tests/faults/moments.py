"""Moments in a run of the product, at which a test makes something go wrong."""

import os
import random
import signal
import sys
import threading
from contextlib import contextmanager

import localcode_jupyter

POINTS = int(os.environ.get("FAULT_POINTS", 12))
"""How many times the kernel and the host are killed, between them."""


def seeds(share):
    return range(max(round(POINTS * share), 1))


def pick(moments, seed):
    """A function first, so that a busy loop does not take all the chances. Then one of its moments."""
    chance = random.Random(seed)
    function = chance.choice(sorted(set(moments)))
    return function, chance.randrange(moments.count(function))


def die():
    os.kill(os.getpid(), signal.SIGKILL)


@contextmanager
def watching(places, moment=None, mishap=die):
    """A moment is just before or after a call, in a file of `places`. Gives the function of each."""
    files = tuple(os.path.join(localcode_jupyter.__path__[0], place) for place in places)  # noqa: PTH118
    moments, (wanted, left) = [], moment or (None, 0)

    def note(frame, event, argument):
        nonlocal left
        # Entering or leaving a function is a moment of its caller.
        code = (frame if event.startswith("c_") else frame.f_back or frame).f_code
        if code.co_filename.startswith(files):
            moments.append(f"{code.co_filename.rpartition(os.sep)[2]}:{code.co_name}")
            if moments[-1] == wanted and (left := left - 1) == -1:
                mishap()

    threading.setprofile(note)
    sys.setprofile(note)
    try:
        yield moments
    finally:
        sys.setprofile(None)
        threading.setprofile(None)
