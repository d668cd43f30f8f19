"""A video from pictures, or from another video."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from PIL import Image, ImageOps

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.pictures import open_picture
from localcode_jupyter.kit.results import PathLike, input_file, output_file
from localcode_jupyter.pictures import on_white, upright

from .ffmpeg import FORMATS, duration, encode, encode_frames

PICTURES = {".png", ".jpg", ".jpeg", ".webp", ".bmp", ".tif", ".tiff"}


def frames_to_video(frames: PathLike | Iterable[PathLike], target: PathLike, fps: float = 10) -> None:
    """`frames` is a folder, a pattern such as "shots/*.png", or a list in the order wanted."""
    files = (
        _found(Path(frames).expanduser()) if isinstance(frames, str | Path) else list(map(input_file, frames))
    )
    if not files:
        raise ToolError(f"There are no pictures in {frames}. Give a folder of PNG or JPEG files.")
    encode_frames(_of_one_size(files), output_file(target, FORMATS, *files), fps)


def convert_video(
    source: PathLike,
    target: PathLike,
    *,
    start: float = 0,
    end: float | None = None,
    width: int | None = None,
) -> None:
    file = input_file(source)
    path, length = output_file(target, FORMATS, file), duration(file)
    if not 0 <= start < (length if end is None else min(end, length)):
        raise ToolError(f"{source} is {length:.1f} seconds long. Give a start within it, and a later end.")
    stop = [] if end is None else ["-t", str(end - start)]
    encode(
        ["-ss", str(start), *stop, "-i", str(file.absolute())], path, [f"scale={width:d}:-1"] if width else []
    )


def _found(place: Path) -> list[Path]:
    files = place.glob("*") if place.is_dir() else place.parent.glob(place.name)
    pictures = [file for file in files if file.suffix.lower() in PICTURES and not file.name.startswith(".")]
    # So that frame2 comes before frame10.
    return sorted(pictures, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(20), file.name))


def _of_one_size(files: list[Path]) -> Iterator[Image.Image]:
    size = None
    for file in files:
        picture = on_white(upright(open_picture(file)))
        size = size or picture.size
        yield ImageOps.pad(picture, size, color="white")
