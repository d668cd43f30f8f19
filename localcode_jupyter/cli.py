"""The `localcode` command."""

import argparse
import shutil
import sys
from collections.abc import Iterable, Sequence
from pathlib import Path

from localcode_jupyter import __version__
from localcode_jupyter.errors import LocalCodeError
lazy from localcode_jupyter.engine.launch import stop_host
lazy from localcode_jupyter.engine.models.choice import Wanted, choose_model
lazy from localcode_jupyter.engine.models.doctor import examine
lazy from localcode_jupyter.engine.models.fetch import fetch_model
lazy from localcode_jupyter.engine.models.listing import Listed, list_models, remove_model
lazy from localcode_jupyter.engine.models.naming import resolve_model
lazy from localcode_jupyter.engine.models.store import model_folder
lazy from localcode_jupyter.engine.serve import serve
lazy from localcode_jupyter.events import Answer, Event, Notice, Progress, Question
lazy from localcode_jupyter.project.locate import locate_project
lazy from localcode_jupyter.settings import Settings, load_settings

INTERRUPTED = 130
BAR_WIDTH = 20


class Terminal:
    """Progress and questions go to standard error, so that a script can read the result."""

    def __init__(self) -> None:
        self._stage = ""

    def show(self, event: Event) -> None:
        if isinstance(event, Notice):
            self.clear()
            print(event.text, file=sys.stderr)
        elif isinstance(event, Progress) and sys.stderr.isatty():
            self._draw(_progress_line(event))
        elif isinstance(event, Progress) and self._stage != (stage := event.label.partition(":")[0]):
            self._stage = stage
            print(stage, file=sys.stderr)

    def clear(self) -> None:
        if sys.stderr.isatty():
            self._draw("")

    def ask(self, question: Question) -> Answer | None:
        if not sys.stdin.isatty():
            return None
        options = {option.key: f"  {option.key}  {option.label}" for option in question.options}
        print(question.title, question.detail, *options.values(), sep="\n", file=sys.stderr)
        while True:
            print(f"Choose [{question.default}]: ", end="", file=sys.stderr, flush=True)
            if (key := input().strip().lower() or question.default) in options:
                return Answer(key)

    def _draw(self, line: str) -> None:
        width = shutil.get_terminal_size().columns - 1
        print(line[:width].ljust(width), end="\r", file=sys.stderr, flush=True)


def main(arguments: Sequence[str] | None = None) -> int:
    options = _parser().parse_args(arguments)
    try:
        return int(options.run(options) or 0)
    except LocalCodeError as error:
        print(error, file=sys.stderr)
        return 1
    except KeyboardInterrupt, EOFError:
        return INTERRUPTED


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="localcode", description="Look after Local Code's on-device models."
    )
    parser.add_argument("--version", action="version", version=__version__)
    parser.set_defaults(run=lambda options: parser.print_help())
    commands = parser.add_subparsers(title="commands")

    models = commands.add_parser("models", help="list, download or remove models")
    models.set_defaults(run=_list)
    actions = models.add_subparsers(title="actions")
    pull = actions.add_parser("pull", help="download a model")
    pull.add_argument("name", nargs="?", help="as for the `model` setting; by default, the model in use")
    pull.set_defaults(run=_pull)
    remove = actions.add_parser("remove", help="delete a downloaded model")
    remove.add_argument("name")
    remove.set_defaults(run=_remove)

    serve = commands.add_parser("serve", help="offer the model to other programs as the Responses API")
    serve.add_argument("--port", type=_port, default=8642, help="on loopback (default: %(default)s)")
    serve.set_defaults(run=_serve)
    commands.add_parser("stop", help="end the model host and free its memory").set_defaults(run=_stop)
    commands.add_parser("doctor", help="check the installation and this machine").set_defaults(run=_doctor)
    return parser


def _list(options: argparse.Namespace) -> None:
    rows = [
        (row.name, row.size, _state(row), row.about) for row in list_models(_on_device(), _project_folder())
    ]
    _print_table([("NAME", "SIZE", "STATE", "ABOUT"), *rows])


def _pull(options: argparse.Namespace) -> None:
    settings, folder = _on_device(), _project_folder()
    if options.name:  # It need not fit this machine: a cluster's login node downloads for the others.
        print(_fetch(Wanted((resolve_model(options.name, folder),), model_folder(settings, folder))))
    else:
        print(_fetch(choose_model(settings, folder, Terminal())))


def _remove(options: argparse.Namespace) -> None:
    for path in remove_model(options.name, _on_device(), _project_folder()):
        print(f"Removed {path}")


def _serve(options: argparse.Namespace) -> None:
    _fetch(choose_model(_on_device(), _project_folder(), Terminal()))
    serve(options.port)


def _stop(options: argparse.Namespace) -> None:
    print("Stopped the model host." if stop_host() else "No model host is running.")


def _doctor(options: argparse.Namespace) -> bool:
    findings = list(examine(_on_device(), _project_folder()))
    _print_table([(finding.verdict, finding.topic, finding.text) for finding in findings])
    return any(finding.verdict == "FAULT" for finding in findings)


def _on_device() -> Settings:
    """The settings with the on-device model, whichever provider is in use."""
    settings = load_settings({"provider": "on-device"})
    return settings if settings.provider == "on-device" else settings.model_copy(update={"model": ""})


def _project_folder() -> Path:
    return locate_project(Path.cwd()).folder


def _fetch(wanted: Wanted) -> Path:
    terminal = Terminal()
    try:
        for item in fetch_model(wanted):
            if isinstance(item, Path):
                path = item
            else:
                terminal.show(item)
    finally:
        terminal.clear()
    return path


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65_535:
        raise argparse.ArgumentTypeError("use a number from 1 to 65535, or 0 for any free port")
    return int(text)


def _state(row: Listed) -> str:
    return "in use" if row.current else row.state


def _progress_line(progress: Progress) -> str:
    if progress.fraction is None:
        return progress.label
    bar = "#" * round(progress.fraction * BAR_WIDTH)
    return f"[{bar:{BAR_WIDTH}}] {progress.fraction:4.0%} {progress.label}"


def _print_table(rows: Iterable[Sequence[str]]) -> None:
    columns = list(zip(*rows, strict=True))
    widths = [max(map(len, column)) for column in columns]
    for row in zip(*columns, strict=True):
        print("  ".join(map(str.ljust, row, widths, strict=True)).rstrip())
