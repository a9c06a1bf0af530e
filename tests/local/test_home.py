import json

import pytest

from headrace.core.errors import HeadraceError
from headrace.local import postgres
from headrace.local.home import Home
from headrace.local.stores import Stores


@pytest.fixture
def home(tmp_path):
    home = Home(tmp_path)
    with home.claimed():
        home.data.mkdir(parents=True)
        (home.data / "PG_VERSION").write_text("16\n")
    return home


def refusal_of(home):
    """Also checks that it changed nothing."""
    before = {path: path.read_bytes() for path in home.path.glob("*.json")}
    with pytest.raises(HeadraceError) as refusal, home.claimed():
        pass
    assert {path: path.read_bytes() for path in home.path.glob("*.json")} == before
    return str(refusal.value)


@pytest.mark.parametrize("name", ["home.json", "secrets.json"])
@pytest.mark.parametrize("content", [b"", b'{"format": 1', b"[]", b"null", b"\xff\0\0"])
def test_a_damaged_file_is_named_and_works_again_once_mended(home, name, content):
    path = home.path / name
    whole = path.read_bytes()
    path.write_bytes(content)
    assert f"{path} is damaged" in refusal_of(home)
    path.write_bytes(whole)
    with home.claimed():
        assert path.read_bytes() == whole


@pytest.mark.parametrize(
    ("record", "name", "value"),
    [
        ("secrets", "postgres_password", None),
        ("secrets", "secret_key", ""),
        ("secrets", "encryption_keys", []),
        ("secrets", "encryption_keys", ["cut-short"]),
        ("facts", "postgres_port", 70_000),
        ("facts", "format", "one"),
    ],
)
def test_a_wrong_value_is_named(home, record, name, value):
    getattr(home, record).update(**{name: value})
    assert f"Its {name} is missing or not valid" in refusal_of(home)


def test_data_is_never_given_new_secrets(home):
    home.facts.delete()
    home.secrets.delete()
    assert "secrets.json is missing" in refusal_of(home)


def test_a_home_whose_data_is_gone_does_not_begin_empty(home, monkeypatch):
    for name in "DATABASE_URL", "WAREHOUSE_URL":
        monkeypatch.delenv(f"HEADRACE_{name}", raising=False)
    home.facts.update(postgres_major=16)
    home.data.rename(home.path / "moved")
    with pytest.raises(HeadraceError, match=r"postgres/data is missing\. Put it back"):
        Stores(home)
    assert not home.data.exists()


def test_a_lost_home_json_is_made_again_for_the_same_data(home):
    secrets = home.secrets.read()
    home.facts.delete()
    with home.claimed():
        assert (home.secrets.read(), postgres.major_of(home)) == (secrets, 16)


def test_a_record_that_meets_a_full_disk_keeps_its_content(home):
    before = home.secrets.read()
    home.secrets.path.with_suffix(".new").symlink_to("/dev/full")
    with pytest.raises(HeadraceError, match=r"secrets\.json cannot be written: No space left"):
        home.secrets.update(token="new")
    assert json.loads(home.secrets.path.read_text()) == before
