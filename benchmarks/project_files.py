"""How long a project's files and the file tools take, at usual size and at ten times that."""

import os
import statistics
import tempfile
import timeit
from pathlib import Path

from localcode_jupyter.markup import table
from localcode_jupyter.project.environment import child_environment
from localcode_jupyter.project.instructions import load_instructions
from localcode_jupyter.project.memory import load_memory
from localcode_jupyter.project.skills import load_skills
from localcode_jupyter.tools.edit import Edit
from localcode_jupyter.tools.read import Read
from localcode_jupyter.tools.shell import Shell
from tests.support.projects import bench_in, git, no, put, put_skill, run

SKILLS, LINES = 200, 20_000


def measure(folder: Path, scale: int) -> dict[str, float]:
    for number in range(SKILLS * scale):
        put_skill(
            folder, f"skill-{number}", f"Builds report {number}. Use when: asked. " * 4, "A step.\n" * 400
        )
    put(folder / "AGENTS.md", "- A rule of this project.\n" * 100 * scale)
    put(folder / "data.csv", "".join(f"{number},north,12.50\n" for number in range(LINES * scale)))
    git(folder, "init")
    git(folder, "add", ".")
    bench = bench_in(folder, room=24_000)
    project = bench.project
    put(project.state / "MEMORY.md", "An entry.\n§\n" * 100)
    jobs = {
        f"Load and list {SKILLS} skills": lambda: load_skills(project, no).listing(),
        "Load instructions and memory": lambda: (load_instructions(project, no), load_memory(project, no)),
        "Prepare a command's environment": lambda: child_environment(project),
        "`shell`: `true`": lambda: run(Shell(command="true"), bench),
        f"`read`: a page of {LINES:,} lines": lambda: run(Read(path="data.csv"), bench),
        f"`edit`: the diff for one of {LINES:,} lines": lambda: Edit(
            path="data.csv", old="\n10000,north", new="\n10000,south"
        ).plan(bench),
    }
    return {name: statistics.median(timeit.repeat(job, number=1, repeat=9)) for name, job in jobs.items()}


def main() -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.environ.update(HOME=f"{scratch}/user", LOCALCODE_HOME=f"{scratch}/home")
        usual, large = (measure(Path(scratch, f"times-{scale}"), scale) for scale in (1, 10))
    rows = [
        (name, f"{usual[name] * 1000:.1f}", f"{large[name] * 1000:.1f}", f"{large[name] / usual[name]:.1f}")
        for name in usual
    ]
    print(table(("Job", "Usual size (ms)", "Ten times (ms)", "Ratio"), rows))


if __name__ == "__main__":
    main()
