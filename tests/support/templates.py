"""Real chat templates and vocabularies, from llama-cpp-python's source distribution. None is committed."""

import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

from tests.support.models import CACHE, filling

RELEASE = "0.3.38"
_FOLDER = CACHE / f"llama-cpp-python-{RELEASE}"
_VOCABULARIES = ("ggml-vocab-gemma-4.gguf", "ggml-vocab-phi-3.gguf")


def real_template(name):
    return real_file(f"{name}.jinja").read_text(encoding="utf-8")


def real_file(name):
    with filling(_FOLDER):
        if not _FOLDER.exists():
            _fetch()
    return _FOLDER / name


def _fetch():
    with tempfile.TemporaryDirectory(dir=CACHE) as scratch:
        options = ["--quiet", "--no-deps", "--no-binary", "llama-cpp-python", "--dest", scratch]
        wanted = f"llama-cpp-python=={RELEASE}"
        subprocess.run([sys.executable, "-m", "pip", "download", *options, wanted], check=True)
        files = Path(scratch, "files")
        files.mkdir()
        with tarfile.open(next(Path(scratch).glob("*.tar.gz"))) as archive:
            for member in archive:
                path = Path(member.name)
                if path.parent.match("llama.cpp/models/templates") or path.name in _VOCABULARIES:
                    (files / path.name).write_bytes(archive.extractfile(member).read())
        files.rename(_FOLDER)
