import argparse
import os
import sys
import tempfile
from pathlib import Path

from benchmarks import engine
from benchmarks.engine import kernels, rates, restart, work
from localcode_jupyter.engine.launch import stop_host
from localcode_jupyter.markup import table
from tests.support.models import smollm2_1_7b

PARTS = {
    "restart": restart.rows,
    "rates": rates.rows,
    "work": work.rows,
    "kernels": kernels.rows,
    "hybrid": restart.hybrid_rows,
}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks.engine", description=engine.__doc__)
    parser.add_argument("--only", nargs="+", choices=PARTS, default=list(PARTS))
    parser.add_argument("--weights", type=Path, help="a GGUF file to use in place of smollm2-1.7b")
    options = parser.parse_args()
    weights, rows = (options.weights or smollm2_1_7b()).absolute(), []
    os.environ.update(
        LOCALCODE_MODEL=str(weights), LOCALCODE_SEARCH_PROVIDER="disabled", LOCALCODE_MEMORY="off"
    )
    for part in options.only:
        with tempfile.TemporaryDirectory() as scratch:
            os.environ["LOCALCODE_HOME"] = f"{scratch}/home"
            Path(scratch, "project").mkdir()
            os.chdir(Path(scratch, "project"))
            try:
                for row in PARTS[part](weights):
                    print(*row, sep="; ", file=sys.stderr, flush=True)
                    rows.append(row)
            finally:
                stop_host()
                os.chdir(Path(scratch).parent)
    print(table(["Work", "Target", "Measured"], rows))


main()
