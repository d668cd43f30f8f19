import base64
import json
from pathlib import Path

import pytest
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.keys import save_key
from localcode_jupyter.kit import describe_image, edit_image, generate_image
from localcode_jupyter.settings import Settings
from tests.support.pages import serving

BLUE, WHITE, RED = (0, 0, 255), (255, 255, 255), (214, 39, 40)


@pytest.fixture(autouse=True)
def picture(in_project):
    """Blue on the left, clear on the right."""
    picture = Image.new("RGBA", (400, 200))
    picture.paste(BLUE, (0, 0, 200, 200))
    picture.save("in.png")


def test_resizing_keeps_the_shape_and_clear_turns_white():
    edit_image("in.png", "out.jpg", width=100, height=100)
    result = Image.open("out.jpg")
    assert (result.format, result.size, result.getpixel((90, 25))) == ("JPEG", (100, 50), WHITE)


def test_a_box_is_placed_before_cropping_and_turning():
    edit_image("in.png", "out.png", box=(50, 50, 150, 90), label="Größe", crop=(50, 0, 200, 100), rotate=90)
    result = Image.open("out.png")
    assert result.size == (100, 150)
    assert (result.getpixel((30, 0)), result.getpixel((30, 50))) == (RED, BLUE)


def test_a_cameras_sideways_picture_is_taken_as_it_is_seen(capsys):
    notes = Image.Exif()
    notes[0x0112] = 6
    Image.new("RGB", (400, 200)).save("photo.jpg", exif=notes)
    describe_image("photo.jpg")
    assert "200 x 400 pixels, JPEG" in capsys.readouterr().out


def test_sixteen_bits_keep_their_greys():
    Image.new("I;16", (8, 8), 128 * 257).save("deep.png")
    edit_image("deep.png", "out.png")
    assert Image.open("out.png").getpixel((0, 0)) == (128, 128, 128)


def test_nothing_is_lost():
    with pytest.raises(ToolError, match="destroy the original"):
        edit_image("in.png", "./in.png", width=10)
    with pytest.raises(ToolError, match="within 400 x 200"):
        edit_image("in.png", "out.png", crop=(0, 0, 500, 100))
    Image.new("RGB", (8, 8)).save(
        "moving.gif", append_images=[Image.new("RGB", (8, 8), "red")], save_all=True
    )
    with pytest.raises(ToolError, match="several frames"):
        edit_image("moving.gif", "out.gif")


def test_each_service_gets_its_own_request_and_only_its_own_key(monkeypatch):
    made, requests = base64.b64encode(Path("in.png").read_bytes()).decode(), []

    def answer(path, headers, body):
        requests.append((path, headers.get("Authorization"), json.loads(body)["prompt"]))
        return {"data": [{"b64_json": made}]} if "generations" in path else {"images": [made]}

    with serving(answer) as address:
        monkeypatch.setenv("OPENAI_BASE_URL", f"{address}/v1")
        with pytest.raises(ToolError, match="/login"):
            generate_image("a kettle", "one.png", "openai")
        save_key("openai", Settings(), "sk-test")
        generate_image("a kettle", "one.png", "openai")
        generate_image("a cup", "two.webp", address)
    assert requests == [
        ("/v1/images/generations", "Bearer sk-test", "a kettle"),
        ("/sdapi/v1/txt2img", None, "a cup"),
    ]
    assert [Image.open(name).format for name in ("one.png", "two.webp")] == ["PNG", "WEBP"]


def test_no_service_or_a_wrong_one():
    with pytest.raises(ToolError, match="Ask the user"):
        generate_image("a cup", "out.png")
    with serving(lambda *request: "<h1>Hello</h1>") as address, pytest.raises(ToolError, match="no picture"):
        generate_image("a cup", "out.png", address)
    with pytest.raises(ToolError, match="Could not reach"):
        generate_image("a cup", "out.png", address)
