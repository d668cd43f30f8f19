"""Reading and writing office documents. A format's library is loaded only when that format is used."""

import io
from pathlib import Path
from types import ModuleType
from zipfile import BadZipFile, is_zipfile

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.installing import load
from localcode_jupyter.kit.results import PathLike, input_file, one_of, output_file, save

from .blocks import Table, to_blocks
lazy from .pdf_text import read

FORMATS = {".docx": "word", ".xlsx": "excel", ".pptx": "slides", ".pdf": "pdf"}


def read_document(path: PathLike) -> str:
    """The text, with its headings and tables as Markdown."""
    file = input_file(path)
    one_of(file.suffix.lower(), FORMATS, "reader for")
    if file.suffix.lower() == ".pdf":
        return read(file)
    try:
        if not is_zipfile(file):
            raise BadZipFile("it is damaged, locked by a password or of an older format")
        return "\n\n".join(filter(None, _format_of(file).read(file))) or "(The document holds no text.)"
    except (BadZipFile, KeyError, ValueError) as error:
        raise ToolError(f"Could not read {file}: {error}. Open it and save it again.") from error


def write_document(path: PathLike, *parts: object) -> None:
    """Each part is Markdown text or a table."""
    file = output_file(path, FORMATS)
    blocks = to_blocks(parts)
    if not blocks:
        raise ToolError("There is nothing to write. Give Markdown text or a DataFrame after the file's name.")
    content = io.BytesIO()
    _format_of(file).write(blocks, content)
    save(file, content.getvalue())
    sizes = [f"a table of {len(block.rows):,} rows" for block in blocks if isinstance(block, Table)]
    print(f"Wrote {file}{' with ' if sizes else ''}{' and '.join(sizes)}.")


def _format_of(file: Path) -> ModuleType:
    return load(f"{__package__}.{FORMATS[file.suffix.lower()]}")
