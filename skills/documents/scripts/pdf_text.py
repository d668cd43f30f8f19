"""Reading PDF files, which needs nothing installed."""

from pathlib import Path

import pypdf
from pypdf.errors import PyPdfError

from localcode_jupyter.errors import ToolError


def read(path: Path) -> str:
    try:
        texts = [page.extract_text().strip() for page in pypdf.PdfReader(path).pages]
    except PyPdfError as error:
        raise ToolError(f"Could not read {path}: {error}. It is damaged, or locked by a password.") from error
    empty = "(No text. It may be a scan.)"
    return "\n\n".join(f"# Page {number}\n\n{text or empty}" for number, text in enumerate(texts, 1))
