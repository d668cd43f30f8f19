import pytest

from localcode_jupyter.errors import SettingError
from localcode_jupyter.settings import load_settings, save_setting, settings_file


def test_the_environment_wins_over_the_kernel_and_the_kernel_over_the_file(monkeypatch):
    assert load_settings().permission_mode == "ask"
    save_setting("permission_mode", "plan")
    assert load_settings().permission_mode == "plan"
    assert load_settings({"permission_mode": "edit"}).permission_mode == "edit"
    monkeypatch.setenv("LOCALCODE_PERMISSION_MODE", "auto")
    assert load_settings({"permission_mode": "edit"}).permission_mode == "auto"


def test_each_provider_keeps_its_own_model():
    save_setting("model", "smollm2-1.7b")
    save_setting("provider", "anthropic")
    assert load_settings().model == ""
    save_setting("model", "another")
    save_setting("provider", "on-device")
    assert load_settings().model == "smollm2-1.7b"


def test_a_file_saved_on_windows_is_read_and_keeps_its_comments(home):
    home.mkdir()
    settings_file().write_bytes(b'\xef\xbb\xbf# mine\r\nmemory = "off"\r\n')
    save_setting("thinking_budget", "512")
    assert (load_settings().memory, load_settings().thinking_budget) == (False, 512)
    assert "# mine" in settings_file().read_text()


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("thinking_budget = 100", "cannot be 100 .*settings.toml.* steps of 256"),
        ("provider = 'local'", "Use on-device, cloud-compute"),
        ("base_url = 'localhost:8000'", "starts with http"),
        ("permision_mode = 'plan'", "no setting 'permision_mode'.* permission_mode"),
        ("memory = ", "Could not read .*settings.toml.*line 1"),
    ],
)
def test_a_bad_setting_names_its_place_and_the_valid_values(home, line, message):
    home.mkdir()
    settings_file().write_text(line)
    with pytest.raises(SettingError, match=message):
        load_settings()
