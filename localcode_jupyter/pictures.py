"""Pictures as a viewer shows them."""

from PIL import Image, ImageOps

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP", "TIFF")
"""Pillow goes by content, and would hand PostScript under any name to another program."""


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
