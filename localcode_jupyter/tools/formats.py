"""Images, PDFs and notebooks, in forms that a model can take."""

import base64
import io
import logging
from collections.abc import Iterator
from pathlib import Path
from typing import IO

lazy import pypdf
lazy from PIL import Image as Pillow

from localcode_jupyter.conversation import Image
from localcode_jupyter.errors import ToolError
from localcode_jupyter.files import read_text
from localcode_jupyter.text import clip_middle, parse_json
from localcode_jupyter.tools.outputs import text_of
lazy from localcode_jupyter.pictures import FORMATS, on_white, upright

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".gif", ".webp", ".bmp", ".tif", ".tiff"})

_LONGEST_SIDE = 1568  # Services scale anything larger down, or refuse it.
_LARGEST_PNG = 3_000_000
_LARGEST_NOTEBOOK = 200_000_000
_LONGEST_OUTPUT = 1500


def pdf_pages(source: IO[bytes]) -> Iterator[str]:
    """The text of each page under its number. A page is only worked on when it is asked for."""
    logging.getLogger("pypdf").setLevel(logging.CRITICAL)  # Its warnings would land in the user's cell.
    try:
        pages = pypdf.PdfReader(source).pages
        for number, page in enumerate(pages, 1):
            text = page.extract_text().strip() or "(No text. It may be a scan.)"
            yield f"[Page {number} of {len(pages)}]\n{text}\n"
    except pypdf.errors.FileNotDecryptedError:
        raise ToolError("The PDF needs a password.") from None
    except Exception as error:  # A damaged file makes pypdf raise errors of every kind.
        raise ToolError(f"The PDF could not be read: {error}") from error


def load_image(source: Path | IO[bytes]) -> tuple[Image, str]:
    """The picture, upright and small enough to send, and its true size."""
    try:
        with Pillow.open(source, formats=FORMATS) as original:
            size, is_photo = f"{original.width} x {original.height}", original.format == "JPEG"
            original.draft(None, (_LONGEST_SIDE, _LONGEST_SIDE))  # A large photo is decoded small.
            picture = upright(original)
    except (OSError, ValueError, Pillow.DecompressionBombError) as error:
        raise ToolError(f"It could not be read as an image: {error}") from error
    picture.thumbnail((_LONGEST_SIDE, _LONGEST_SIDE))
    flat = on_white(picture)  # Dark lines on a clear background would otherwise be black on black.
    for kind in ("jpeg",) if is_photo else ("png", "jpeg"):
        flat.save(encoded := io.BytesIO(), kind)
        if encoded.tell() <= _LARGEST_PNG:
            break
    return Image(f"image/{kind}", base64.b64encode(encoded.getvalue()).decode()), size


def notebook_cells(path: Path) -> Iterator[str]:
    """Each cell with its text outputs, and none of the JSON or base64 around them."""
    if path.stat().st_size > _LARGEST_NOTEBOOK:
        raise ToolError(f"{path.name} is over {_LARGEST_NOTEBOOK // 10**6} MB. Open it with python.")
    try:
        for number, cell in enumerate(parse_json(read_text(path))["cells"], 1):
            yield f"# Cell {number} ({cell['cell_type']})\n{''.join(cell['source'])}\n"
            if output := text_of(cell.get("outputs", ())):
                yield f"# Output\n{clip_middle(output, _LONGEST_OUTPUT)}\n"
    except (ValueError, LookupError, TypeError, AttributeError) as error:
        raise ToolError(f"{path.name} is not a valid notebook: {error!r}") from error
