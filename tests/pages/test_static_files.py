import pytest
from django.conf import settings
from django.test import Client

from headrace.local import assets


@pytest.mark.parametrize(
    ("path", "kept"),
    [
        ("{current}js/ui/dom.js", True),
        ("/static/js/ui/dom.js", False),
        ("/static/v-0earlier0/js/ui/dom.js", False),
        ("{current}admin/css/base.css", False),
    ],
)
def test_a_browser_keeps_only_what_the_version_covers(path, kept):
    reply = Client().get(path.format(current=settings.STATIC_URL))
    assert reply.status_code == 200
    assert ("immutable" in reply["Cache-Control"]) == kept


def test_the_version_follows_the_contents(tmp_path, monkeypatch):
    monkeypatch.setattr(assets, "OWN_STATIC_FILES", tmp_path)
    versions = []
    for text in "one", "two", "one":
        (tmp_path / "app.js").write_text(text)
        versions.append(assets.static_version())
    assert versions[0] == versions[2] != versions[1]
