"""Run the task suite on the configured provider and model, and print the scores by kind."""

import argparse
import statistics
import textwrap
from dataclasses import dataclass

from benchmarks.suite.stage import System, attempted, cut_off_network
from benchmarks.suite.systems import SYSTEMS
from benchmarks.suite.tasks import ONE_TABLE, Task, load_tasks, passed, unfounded
from localcode_jupyter.markup import table

# Loads the model and reads the system's fixed prompt, neither of which is timed.
_WARM_UP = Task("question", "Say OK.")


@dataclass(frozen=True)
class Score:
    kind: str
    passed: bool
    unfounded: bool
    seconds: float


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--set", choices=["steering", "set_aside"], default="steering")
    parser.add_argument("--systems", nargs="+", choices=SYSTEMS, default=["agent"])
    parser.add_argument("--tasks", nargs="+", type=int, help="only these, counted from 0")
    parser.add_argument("--log", action="store_true", help="print each attempt's steps")
    options = parser.parse_args()
    tasks = {n: task for n, task in enumerate(load_tasks(options.set)) if n in (options.tasks or [n])}
    with attempted(_WARM_UP, SYSTEMS["bare"]):  # Any download comes before the network is cut off.
        cut_off_network()
    scores = {name: _run(SYSTEMS[name], tasks, log=options.log) for name in options.systems}
    print(_report(scores))


def _run(system: System, tasks: dict[int, Task], *, log: bool) -> list[Score]:
    with attempted(_WARM_UP, system):
        scores = []
    for number, task in tasks.items():
        with attempted(task, system) as attempt:
            scores.append(
                score := Score(task.kind, passed(task, attempt), unfounded(attempt), attempt.seconds)
            )
        verdict = ("pass" if score.passed else "FAIL") + " UNFOUNDED" * score.unfounded
        print(f"{number} {verdict} {score.seconds:.1f} s: {task.ask}", flush=True)
        if log:
            print(textwrap.indent("\n".join(line[:600] for line in attempt.log), "    "), flush=True)
    return scores


def _report(scores: dict[str, list[Score]]) -> str:
    kinds = dict.fromkeys(score.kind for each in scores.values() for score in each)
    groups = {**{kind: (kind,) for kind in kinds}, "one table": ONE_TABLE, "all": tuple(kinds)}
    rows = [[label, *(_cell(each, members) for each in scores.values())] for label, members in groups.items()]
    unfounded_counts = (f"{sum(score.unfounded for score in each)}/{len(each)}" for each in scores.values())
    return table(["Passed (median time)", *scores], [*rows, ["unfounded answers", *unfounded_counts]])


def _cell(scores: list[Score], kinds: tuple[str, ...]) -> str:
    chosen = [score for score in scores if score.kind in kinds]
    median = statistics.median([score.seconds for score in chosen] or [0])
    return f"{sum(score.passed for score in chosen)}/{len(chosen)} ({median:.1f} s)"


if __name__ == "__main__":
    main()
