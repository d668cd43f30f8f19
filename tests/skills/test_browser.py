from urllib.parse import unquote_plus

import pytest
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.kit import browse
from tests.support.pages import serving

FORM = """<title>Order</title><body style="background: rgb(0, 128, 0)"><p id="made"></p>
<form action="/done">
  <label>Product <input name="product"></label> <input name="secret" hidden>
  <label>Size <select name="size"><option>small<option value="l">large</select></label>
  <label><input type="checkbox" name="gift"> Gift</label>
  <input type="submit" value="Send order">
</form>
<script>made.textContent = "Made by " + "a script"</script>"""


def answer(path, headers, body):
    if path.startswith("/done"):
        return (
            f'<p>{unquote_plus(path)}</p><input placeholder="Code"><a href="/last" target="_blank">Next</a>'
        )
    return "<p>The last page</p>" if path == "/last" else FORM


def test_reading_a_file_with_its_scripts_run(folder, capsys):
    (folder / "form.html").write_text(FORM)
    browse("form.html", screenshot="outputs/page.png")
    text = capsys.readouterr().out
    assert "Made by a script" in text
    assert "Fields: Product; Size; Gift\nButtons and links: Send order" in text
    assert Image.open("outputs/page.png").convert("RGB").getpixel((600, 400)) == (0, 128, 0)


def test_filling_and_clicking(capsys):
    with serving(answer) as address:
        browse(address, fill={"product": "Kettle & cup", "Size": "large", "Gift": True}, click="send")
        assert "/done?product=Kettle & cup&secret=&size=l&gift=on" in capsys.readouterr().out
        browse(address, click="Send order", then=[{"fill": {"Code": 7}, "click": "Next"}])
        assert "The last page" in capsys.readouterr().out


def test_what_is_not_there_is_named():
    with serving(answer) as address, pytest.raises(ToolError, match=r"named 'Buy'\. It has: Send order"):
        browse(address, click="Buy")
    with pytest.raises(ToolError, match="ERR_CONNECTION_REFUSED"):
        browse(address)
