import pytest

from localcode_jupyter.masking import MASK, mask


@pytest.mark.parametrize(
    "text",
    [
        "API_KEY=SECRET",
        "export DB_PASSWORD=SECRET\r\nNEXT=1",
        "password: SECRET  # the admin's",
        'client = Client(api_key="SECRET")',
        "token: str = 'SECRET'",
        '{"client_secret": "SECRET", "n": 1}',
        "os.environ['HF_TOKEN'] = 'SECRET'",
        "postgresql://ann:SECRET@db.example/sales",
        "https://example.org/?access_token=SECRET&page=2",
        "Server=db;Password=SECRET;Database=sales",
        "Authorization: Bearer SECRET",
    ],
)
def test_a_secret_is_hidden_and_the_rest_stays(text):
    assert mask(text.replace("SECRET", "x7Kq-92mZ")) == text.replace("SECRET", MASK)


@pytest.mark.parametrize(
    "text",
    [
        "password = getpass()",
        "self.token = token",
        "api_key = settings.api_key",
        "connect(password=db_password)",
        "max_tokens = 100000",
        "pad_token = '<|endoftext|>'",
        'if token == "running":',
        "PASSWORD=${DB_PASSWORD}",
        "f'postgresql://{user}:{password}@db'",
        "http://localhost:8888/lab?user=a@b.example",
        "Enter your password: it must be long",
    ],
)
def test_code_and_prose_about_secrets_stay_as_they_are(text):
    assert mask(text) == text


def test_known_values_are_hidden_wherever_they_stand(monkeypatch):
    monkeypatch.setenv("ANTHROPIC_API_KEY", "sk-ant-12345")
    monkeypatch.setenv("WAREHOUSE_PASSWORD", "from-the-environment")
    text = "sk-ant-12345, from-the-environment, in-a-variable"
    assert mask(text, ["in-a-variable"]) == ", ".join([MASK] * 3)


def test_masking_twice_changes_nothing():
    once = mask("password='x7Kq-92mZ' postgresql://ann:x7Kq-92mZ@db TOKEN=x7Kq-92mZ")
    assert mask(once) == once
