"""Running FFmpeg: the machine's own, else the one in the imageio-ffmpeg package."""

import re
import shutil
import subprocess
import tempfile
from collections.abc import Iterable, Sequence
from pathlib import Path

from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit.installing import load
from localcode_jupyter.kit.pictures import show_picture
from localcode_jupyter.kit.results import save

EVEN_SIDES = "pad=ceil(iw/2)*2:ceil(ih/2)*2:color=white"
FORMATS = {
    ".mp4": (EVEN_SIDES, ["-pix_fmt", "yuv420p", "-movflags", "+faststart"]),
    ".webm": (EVEN_SIDES, ["-pix_fmt", "yuv420p"]),
    ".gif": ("split[a][b];[a]palettegen[p];[b][p]paletteuse", []),
}
"""The filter and the options that make a file which plays everywhere."""


def encode(inputs: Sequence[str], target: Path, filters: Sequence[str] = ()) -> None:
    last_filter, options = FORMATS[target.suffix.lower()]
    with tempfile.TemporaryDirectory() as scratch:
        draft, still = Path(scratch, f"video{target.suffix.lower()}"), Path(scratch, "still.png")
        _run(*inputs, "-vf", ",".join([*filters, last_filter]), *options, str(draft))
        seconds = duration(draft)
        # A chart is whole only at its end.
        _run("-ss", str(seconds // 2), "-i", str(draft), "-t", "10", "-update", "1", str(still))
        save(target, draft.read_bytes())
        show_picture(still.read_bytes())
    print(f"Saved {target}, {seconds:.1f} seconds long.")


def encode_frames(frames: Iterable[Image.Image], target: Path, fps: float) -> None:
    if fps <= 0:
        raise ToolError("fps is the number of frames a second, above 0.")
    with tempfile.TemporaryDirectory() as scratch:
        for number, frame in enumerate(frames):
            frame.save(Path(scratch, f"{number}.png"), compress_level=1)
        encode(["-framerate", str(fps), "-i", str(Path(scratch, "%d.png"))], target)


def duration(video: Path) -> float:
    """FFmpeg's own report will do, and the package brings no ffprobe."""
    report = _run("-i", str(video.absolute()), "-map", "0:v:0", "-c", "copy", "-f", "null", "-")
    stated = re.findall(r"(?:Duration: |time=)(\d+):(\d+):([\d.]+)", report)
    return max((3600 * int(h) + 60 * int(m) + float(s) for h, m, s in stated), default=0)


def _run(*arguments: str) -> str:
    program = shutil.which("ffmpeg") or load("imageio_ffmpeg").get_ffmpeg_exe()
    command = [program, "-hide_banner", "-nostdin", "-y", *arguments]
    run = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if run.returncode:
        cause = " ".join(run.stderr.strip().splitlines()[-2:])
        raise ToolError(f"FFmpeg failed: {cause} Check that the file is a whole video.")
    return run.stderr
