"""Reading ahead waits while the user's own code runs."""

import subprocess
import sys
import time
from itertools import count

from localcode_jupyter.engine import courtesy
from localcode_jupyter.engine.courtesy import Courtesy
from tests.support.engine import prose
from tests.support.random_model import random_model


def test_it_pauses_while_a_kernel_computes_until_it_is_interrupted(monkeypatch):
    monkeypatch.setattr(courtesy, "LONGEST_PAUSE", 1000)
    monkeypatch.setattr(courtesy, "BUSY_CORES", 0.01)
    monkeypatch.setattr(courtesy, "GLANCE_SECONDS", 0.2)
    with subprocess.Popen([sys.executable, "-c", "while True: pass"]) as cell:
        try:
            polite, glances = Courtesy(cell.pid), count()
            time.sleep(0.2)
            polite.pause_while_busy(lambda: next(glances) == 2)
        finally:
            cell.kill()
    assert next(glances) == 3


def test_a_request_cuts_the_batch_short_unless_it_needs_it(start):
    engine = start(random_model())
    running = engine.read_ahead([], instructions=prose(60))
    running.job.outranked = True
    next(running.steps)
    assert engine.model.memory.tokens == []
    running.job.continued = True
    next(running.steps)
    assert len(engine.model.memory.tokens) == running.job.BATCH
