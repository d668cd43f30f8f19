import base64
import io
import json
import os
import re

import nbformat
import pypdf
import pytest
from matplotlib.backends.backend_pdf import PdfPages
from matplotlib.figure import Figure
from PIL import Image

from localcode_jupyter.errors import ToolError
from localcode_jupyter.tools.edit import Edit
from localcode_jupyter.tools.memory import MemoryTool
from localcode_jupyter.tools.read import Read
from localcode_jupyter.tools.shell import Shell
from localcode_jupyter.tools.write import Write
from tests.support.projects import bench_in, never_asked, put, put_skill, run


def read(folder, path, **arguments):
    return run(Read(path=path, **arguments), bench_in(folder, emit=never_asked))


def pages(folder, path):
    offset = 1
    while offset:
        text = read(folder, path, offset=offset).text
        assert len(text) <= 2000
        more = re.search(r"\[Lines .* offset=(\d+)\.\]$", text)
        yield text[: more.start()] if more else text
        offset = more and int(more[1])


def test_the_schemas_are_short():
    specs = [vars(tool.spec()) for tool in (Read, Write, Edit, Shell, MemoryTool)]
    assert len(json.dumps(specs)) < 1900


def test_text_is_read_as_it_is_meant_and_stays_out_of_the_notebook(folder):
    put(folder / "a.txt", "\ufeffcafé\r\ntwo\r\n")
    outcome = read(folder, "a.txt")
    assert (outcome.text, outcome.remark) == ("café\ntwo\n", "")


def test_pages_add_up_to_the_file(folder):
    text = put(folder / "a.txt", "".join(f"line {n}\n" for n in range(1, 1000))).read_text()
    assert "".join(pages(folder, "a.txt")) == text
    assert read(folder, "a.txt", offset=999).text == "line 999\n"


def test_all_of_one_long_line_can_be_reached(folder):
    text = put(folder / "a.json", json.dumps(list(range(3000)))).read_text()
    assert "".join(pages(folder, "a.json")).replace("\n", "") == text


def test_only_the_start_of_a_huge_file_is_read(folder):
    os.truncate(put(folder / "huge.csv", "a,b\n" * 100_000), 2**40)
    assert read(folder, "huge.csv").text.startswith("a,b\na,b\n")


def test_stop_is_heard_on_the_way_to_a_far_line(folder):
    put(folder / "a.csv", "".join(f"{n}\n" for n in range(1, 120_001)))
    assert read(folder, "a.csv", offset=120_000).text == "120000\n"
    bench = bench_in(folder)
    bench.stop.set()
    with pytest.raises(KeyboardInterrupt):
        run(Read(path="a.csv", offset=120_000), bench)


def test_a_folder_is_listed(folder):
    put(folder / "data/b.csv")
    put(folder / "a.txt")
    assert read(folder, ".").text == "a.txt\ndata/\n.localc/\n"


@pytest.mark.parametrize(
    ("arguments", "why"),
    [
        ({"path": "data/order.csv"}, "Did you mean: data/orders.csv"),
        ({"path": "date/orders.csv"}, "Did you mean: data"),
        ({"path": "data/orders.csv/x"}, "There is no"),
        ({"path": "data/orders.csv", "offset": 9}, "ends before line 9"),
        ({"path": "data/orders.csv", "offset": 10**30}, "ends before line"),
        ({"path": "a.bin"}, "not UTF-8 text"),
        ({"path": "pipe"}, "not an ordinary file"),
        ({"path": "a.png"}, "as an image"),
        ({"path": "a.pdf"}, "could not be read"),
        ({"path": "a.ipynb"}, "not a valid notebook"),
        ({"path": "a\0b"}, "not a path"),
        ({"path": "n" * 300}, "too long"),
        ({"path": "$reprot"}, r"no skill \$reprot.*\$report"),
    ],
)
def test_a_failure_names_its_cause(folder, arguments, why):
    put(folder / "data/orders.csv", "a\n")
    put_skill(folder, "report")
    os.mkfifo(folder / "pipe")
    for name in ("a.bin", "a.png", "a.pdf", "a.ipynb"):
        put(folder / name, b"\0\1")
    with pytest.raises(ToolError, match=why):
        read(folder, **arguments)


def test_a_skill_and_its_files_are_read_by_its_name(folder, home):
    skill = put_skill(home.parent, "report", body="Run scripts/a.py")
    put(skill / "scripts/a.py", "code")
    assert read(folder, "$report").text.endswith(f"Run {skill}/scripts/a.py")
    assert read(folder, "$report/scripts/a.py").text == "code"


def test_a_16_bit_grey_image_keeps_its_shades(folder):
    Image.new("I;16", (2000, 8), 100 * 257).save(folder / "scan.png")
    sent = run(Read(path="scan.png"), bench_in(folder)).images[0]
    assert Image.open(io.BytesIO(base64.b64decode(sent.base64))).getpixel((0, 0)) == (100, 100, 100)


def test_an_image_is_sent_small_and_on_white(folder):
    Image.new("RGBA", (4000, 1000)).save(folder / "clear.PNG")
    outcome = read(folder, "clear.PNG")
    sent = Image.open(io.BytesIO(base64.b64decode(outcome.images[0].base64)))
    assert "4000 x 1000" in outcome.text and outcome.images[0].media_type == "image/png"
    assert (sent.size, sent.getpixel((0, 0))) == ((1568, 392), (255, 255, 255))


def test_a_pdf_is_read_by_page(folder):
    with PdfPages(folder / "a.pdf") as pdf:
        for words in ("Revenue rose", ""):
            figure = Figure()
            figure.text(0.1, 0.5, words)
            pdf.savefig(figure)
    assert read(folder, "a.pdf").text.startswith("[Page 1 of 2]\nRevenue rose\n[Page 2 of 2]\n(No text.")
    locked = pypdf.PdfWriter(clone_from=folder / "a.pdf")
    locked.encrypt("open sesame")
    locked.write(folder / "locked.pdf")
    with pytest.raises(ToolError, match="password"):
        read(folder, "locked.pdf")


def test_a_notebook_is_read_without_its_base64(folder):
    v4 = nbformat.v4
    outputs = [v4.new_output("stream", text="1\n2\n"), v4.new_output("display_data", {"image/png": "QUJD"})]
    cells = [v4.new_markdown_cell("# Sales"), v4.new_code_cell("a\nb", outputs=outputs)]
    nbformat.write(v4.new_notebook(cells=cells), folder / "a.ipynb")
    assert read(folder, "a.ipynb").text == (
        "# Cell 1 (markdown)\n# Sales\n# Cell 2 (code)\na\nb\n# Output\n1\n2\n[a figure was shown]\n"
    )
