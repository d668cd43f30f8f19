import numpy as np
import pytest
from PIL import Image, ImageSequence

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import animate_chart, convert_video, frames_to_video


def frames_of(path):
    return [np.asarray(frame.convert("RGB"), dtype=int) for frame in ImageSequence.Iterator(Image.open(path))]


@pytest.fixture
def video(folder):
    """Twelve frames of an odd size, each lighter than the last, two a second."""
    (folder / "shots").mkdir()
    for number in range(12):
        Image.new("L", (65, 33), 20 * number).save(f"shots/frame{number}.png")
    frames_to_video("shots", "-my video.mp4", fps=2)
    return "-my video.mp4"


def test_frames_keep_their_order_and_a_trim_takes_the_right_ones(video, capsys):
    convert_video(video, "part.gif", start=4, end=6)
    assert [round(frame[5, 5, 0] / 20) for frame in frames_of("part.gif")] == [8, 9, 10, 11]
    assert "Saved part.gif, 2.0 seconds long." in capsys.readouterr().out


def test_a_video_of_one_frame(video, folder):
    frames_to_video(["shots/frame3.png"], "one.webm")
    assert (folder / "one.webm").read_bytes().startswith(b"\x1aE\xdf\xa3")


def test_an_animated_chart_grows(orders):
    animate_chart(orders, "sales.gif", x="date", y="amount", seconds=0.4)
    blue = [(frame[..., 2] - frame[..., 0] > 80).sum() for frame in frames_of("sales.gif")]
    assert blue[0] == 0 < blue[1] < blue[2] < blue[-1]


def test_bad_input_is_named(video, folder):
    with pytest.raises(ToolError, match=r"6\.0 seconds long"):
        convert_video(video, "out.mp4", start=9)
    with pytest.raises(ToolError, match="destroy the original"):
        convert_video(video, video)
    with pytest.raises(ToolError, match="no pictures"):
        frames_to_video("shots/*.jpg", "out.mp4")
    (folder / "bad.mp4").write_text("no video")
    with pytest.raises(ToolError, match="whole video"):
        convert_video("bad.mp4", "out.mp4")
