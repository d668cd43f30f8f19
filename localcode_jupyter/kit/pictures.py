"""Opening and showing pictures."""

import io

from IPython.core.getipython import get_ipython
from IPython.display import Image as ShownImage
from IPython.display import display
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.results import PathLike, input_file
from localcode_jupyter.pictures import FORMATS

PREVIEW_SIZE = (1000, 1000)


def open_picture(name: PathLike) -> Image.Image:
    content = input_file(name).read_bytes()
    try:
        picture = Image.open(io.BytesIO(content), formats=FORMATS)
        picture.load()
    except (OSError, Image.DecompressionBombError) as error:
        raise ToolError(f"{name} is damaged, too large or no picture. Use a PNG or JPEG file.") from error
    return picture


def show_picture(content: bytes) -> None:
    if hasattr(get_ipython(), "kernel"):
        preview, png = Image.open(io.BytesIO(content)).convert("RGBA"), io.BytesIO()
        preview.thumbnail(PREVIEW_SIZE)
        preview.save(png, "PNG")
        display(ShownImage(png.getvalue()))
