import pytest

from tests.support.engine import Engine


@pytest.fixture
def start(tmp_path, monkeypatch):
    """Starts an engine on this test's cache file, as a new host would."""
    # In this process llama.cpp's threads spin as they wait, which crawls on a busy machine.
    monkeypatch.setattr("localcode_jupyter.engine.llama.memory.usable_cores", lambda: 1)
    monkeypatch.setattr("localcode_jupyter.engine.courtesy.LONGEST_PAUSE", 0)
    engines = []

    def start(path, name="context_cache.sqlite3", **options):
        engines.append(Engine(path, tmp_path / name, **options))
        return engines[-1]

    yield start
    for engine in engines:
        engine.close()
