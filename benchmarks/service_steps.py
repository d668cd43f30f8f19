"""Our own time in each step of a long thread, and whether each request only adds to the last.

The real loop runs against a stand-in of each service on loopback. A turn has two steps: a Python call,
and the answer. Our time is the turn's, less what the stand-in spent, so it includes building and
sending the request, reading the stream, running the line of code, and saving the thread.
"""

import argparse
import itertools
import os
import statistics
import tempfile
import time
from pathlib import Path

from localcode_jupyter.agent.ask import Ask
from localcode_jupyter.markup import table
from tests.support.services import STAND_INS, Say
from tests.support.session import new_session

THINKING = "The user wants the next figure, so I will compute it from the table. " * 3
ANSWER = "Revenue rose in that week, mostly through repeat orders, and refunds stayed level. " * 3
SAMPLE = 10


def timed(kind):
    class Timed(kind):
        checks = False
        seconds = 0.0

        def answer(self, visit):
            started = time.perf_counter()
            reply = super().answer(visit)
            self.accepted.clear()  # Kept, they would slow this process's garbage collection.
            self.seconds += time.perf_counter() - started
            return reply

    return Timed()


def measure(kind, turns):
    with tempfile.TemporaryDirectory() as root, timed(kind) as service:
        os.environ.update(service.environment, LOCALCODE_HOME=f"{root}/home", LOCALCODE_MEMORY="off")
        (folder := Path(root, "project")).mkdir()
        session = new_session(folder)
        steps = []
        for turn in range(turns):
            call = ("python", {"code": f"total = sum(range({turn}))\nprint(total)"})
            service.will(Say(thinking=THINKING, calls=[call]), Say(ANSWER, THINKING))
            service.seconds, started = 0.0, time.perf_counter()
            session.send(Ask(f"What was the revenue in week {turn}?", auto=True))
            steps.append((time.perf_counter() - started - service.seconds) * 1000 / 2)
            session.user.events.clear()
        kept = [service.only_adds(*pair) for pair in itertools.pairwise(service.attempts)]
        early, late = statistics.median(steps[1 : SAMPLE + 1]), statistics.median(steps[-SAMPLE:])
        size = f"{len(service.attempts[-1].content) / 1000:.0f}"
        return [
            kind.provider,
            f"{early:.1f}",
            f"{late:.1f}",
            f"{late / early:.1f}",
            size,
            f"{sum(kept)} of {len(kept)}",
        ]


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--turns", type=int, default=200)
    parser.add_argument("--provider", choices=STAND_INS, action="append")
    options = parser.parse_args()
    header = ["Provider", "ms a step, first turns", f"ms a step at {options.turns} turns", "Ratio"]
    header += ["Last request, kB", "Requests with an unchanged prefix"]
    print(table(header, [measure(STAND_INS[name], options.turns) for name in options.provider or STAND_INS]))


if __name__ == "__main__":
    main()
