"""Opening and showing pictures."""

import io

from IPython.core.getipython import get_ipython
from IPython.display import Image as ShownImage
from IPython.display import display
from PIL import Image, ImageOps

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.results import PathLike, input_file

PREVIEW_SIZE = (1000, 1000)
FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF", "ICO")
"""Pillow goes by a file's content, and would hand PostScript to Ghostscript."""


def open_picture(name: PathLike) -> Image.Image:
    content = input_file(name).read_bytes()
    try:
        picture = Image.open(io.BytesIO(content), formats=FORMATS)
        picture.load()
    except (OSError, Image.DecompressionBombError) as error:
        raise ToolError(f"{name} is damaged, too large or no picture. Use a PNG or JPEG file.") from error
    return picture


def upright(picture: Image.Image) -> Image.Image:
    """As a viewer shows it, in RGBA. A camera stores its pictures sideways, with a note."""
    if picture.mode.startswith("I;16"):  # Converted as it is, nearly all of it would turn white.
        picture = picture.convert("I").point(lambda value: value / 257)
    shown = ImageOps.exif_transpose(picture).convert("RGBA")
    if picture.mode not in {"RGB", "RGBA", "P"}:  # A profile for inks or greys would now be wrong.
        shown.info.pop("icc_profile", None)
    return shown


def on_white(picture: Image.Image) -> Image.Image:
    return Image.alpha_composite(Image.new("RGBA", picture.size, "white"), picture).convert("RGB")


def show_picture(content: bytes) -> None:
    if hasattr(get_ipython(), "kernel"):
        preview, png = Image.open(io.BytesIO(content)).convert("RGBA"), io.BytesIO()
        preview.thumbnail(PREVIEW_SIZE)
        preview.save(png, "PNG")
        display(ShownImage(png.getvalue()))
