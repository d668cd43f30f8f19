"""Looking at a picture, and saving a changed copy."""

import io
from pathlib import Path

from PIL import Image, ImageDraw, ImageFont

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.installing import load
from localcode_jupyter.kit.pictures import open_picture, show_picture
from localcode_jupyter.kit.results import PathLike, input_file, output_file, save
from localcode_jupyter.pictures import on_white, upright

type Box = tuple[int, int, int, int]
SUFFIXES = (".png", ".jpg", ".jpeg", ".webp", ".gif", ".bmp", ".tif", ".tiff")
RED = "#d62728"


def describe_image(path: PathLike) -> None:
    stored = open_picture(path)
    picture = upright(stored)
    frames = getattr(stored, "n_frames", 1)
    facts = [f"{picture.width} x {picture.height} pixels", stored.format, f"mode {stored.mode}"]
    facts += [f"{frames} frames"] if frames > 1 else []
    show_picture(encoded(picture, ".png"))
    print(f"{path}: {', '.join(map(str, facts))}, {input_file(path).stat().st_size:,} bytes.")


def edit_image(
    source: PathLike,
    target: PathLike,
    *,
    width: int | None = None,
    height: int | None = None,
    crop: Box | None = None,
    box: Box | None = None,
    label: str = "",
    rotate: float = 0,
) -> None:
    """Given both `width` and `height`, the picture fits inside them and keeps its shape."""
    path, stored = output_file(target, SUFFIXES, input_file(source)), open_picture(source)
    if getattr(stored, "n_frames", 1) > 1 and stored.format != "MPO":  # A phone's JPEG holds a preview too.
        raise ToolError(f"{source} has several frames, and all but one would be lost. Use the videos skill.")
    picture = upright(stored)
    area = _inside(picture, crop) if crop else (0, 0, *picture.size)
    if box or label:
        _annotate(picture, _inside(picture, box) if box else area, label, outline=bool(box))
    picture = picture.crop(area).rotate(-rotate, Image.Resampling.BICUBIC, expand=True)
    picture = _resized(picture, width, height)
    save_picture(picture, path)


def save_picture(picture: Image.Image, path: Path) -> None:
    content = encoded(picture, path.suffix.lower())
    save(path, content)
    show_picture(content)
    print(f"Saved {path}, {picture.width} x {picture.height} pixels.")


def encoded(picture: Image.Image, suffix: str) -> bytes:
    form, content = Image.registered_extensions()[suffix], io.BytesIO()
    picture, colours = picture.convert("RGBA"), picture.info.get("icc_profile")
    if form in {"JPEG", "BMP"} or picture.getchannel("A").getextrema() == (255, 255):
        picture = on_white(picture)
    picture.save(content, form, icc_profile=colours, **({"quality": 92} if form in {"JPEG", "WEBP"} else {}))
    return content.getvalue()


def _inside(picture: Image.Image, box: Box) -> Box:
    left, top, right, bottom = box
    if not (0 <= left < right <= picture.width and 0 <= top < bottom <= picture.height):
        raise ToolError(
            f"{box} must be (left, top, right, bottom) within {picture.width} x {picture.height}."
        )
    return box


def _annotate(picture: Image.Image, box: Box, label: str, *, outline: bool) -> None:
    pen, size = ImageDraw.Draw(picture), max(12, picture.width // 32)
    if outline:
        pen.rectangle(box, outline=RED, width=max(2, size // 8))
    if label:
        font, gap = _font(size, label), size // 4
        _, _, width, height = pen.textbbox((0, 0), label, font)
        above = box[1] - height - 2 * gap
        left, top = (
            max(0, min(box[0], picture.width - width - 2 * gap)),
            above if outline and above > 0 else box[1],
        )
        pen.rectangle((left, top, left + width + 2 * gap, top + height + 2 * gap), fill=RED)
        pen.text((left + gap, top + gap), label, "white", font)


def _font(size: int, text: str) -> ImageFont.FreeTypeFont | ImageFont.ImageFont:
    if text.isascii():
        return ImageFont.load_default(size)
    return ImageFont.truetype(Path(load("matplotlib").get_data_path(), "fonts/ttf/DejaVuSans.ttf"), size)


def _resized(picture: Image.Image, width: int | None, height: int | None) -> Image.Image:
    scales = [
        wanted / now for wanted, now in zip((width, height), picture.size, strict=True) if wanted is not None
    ]
    if (scale := min(scales, default=1)) <= 0:
        raise ToolError("width and height are numbers of pixels, above 0.")
    size = max(1, round(picture.width * scale)), max(1, round(picture.height * scale))
    return picture.resize(size, Image.Resampling.LANCZOS)
