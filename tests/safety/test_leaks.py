"""Planted passwords are looked for everywhere, and a planted formula in every download."""

import csv
import io
from contextlib import suppress

import psutil
import pytest
from django.apps import apps
from django.db import connection

from tests.permissions.support import apply
from tests.safety.planted import admin_pages, plant
from tests.support.grants import done
from tests.support.receivers import SECRET, TOKEN
from tests.support.spaces import session_of

FORMULA = "=1+1"
USERS_PASSWORD = "planted-4d1f0c7a9e"


def stored_rows():
    with connection.cursor() as cursor:
        for model in apps.get_models():
            cursor.execute(f'select t::text from "{model._meta.db_table}" t')
            yield model._meta.db_table, str(cursor.fetchall())


def arguments_under(process):
    for one in [process, *process.children(recursive=True)]:
        with suppress(psutil.NoSuchProcess):
            yield f"process {one.pid}", " ".join(one.cmdline())


@pytest.mark.slow
def test_no_password_is_shown_and_no_download_holds_a_formula(
    api, actor, postgres_source, chat, smtp, run_job, live, stores, caplog
):
    source = postgres_source
    planted = plant(FORMULA, api, actor, source, chat, smtp, run_job)
    newcomer = {"username": f"{actor.space.key}n", "role": "viewer", "password": USERS_PASSWORD}
    mail = actor.space.channels.get(name="mail")
    source_path = f"sources/{planted.source}/"
    chat.replies.append((500, f"Unknown {TOKEN} {SECRET}"))
    # Mistakes and failures are where a secret is most easily quoted.
    replies = [
        done(api.post("members/", newcomer)),
        api.post("members/", newcomer),
        session_of(None).post("/sign-in/", newcomer | {"password": f"{USERS_PASSWORD}x"}),
        api.post("/api/v1/me/password/", {"current": USERS_PASSWORD, "new": USERS_PASSWORD}),
        api.post(f"{source_path}test/", {"password": f"{source.password}x"}),
        api.post("sources/test/", {"url": f"{source.url_with_password}?wrong=1"}),
        api.post("sources/test/", {"host": source.url_with_password}),
        api.patch(source_path, {"password": source.password}),
        apply(api, sources=[{"name": "new", "url": source.url_with_password}]),
        api.post("apply/", {"document": f"sources: [{{url: {source.url_with_password}"}),
        api.post(f"channels/{planted.channel}/test/"),
        api.post(f"channels/{mail.pk}/test/", {"recipients": ["li@example.com"]}),
        api.patch(f"channels/{planted.channel}/", {"settings": {"url": f"ftp://x/{TOKEN}"}}),
    ]
    seen = {f"reply {number}": reply.text for number, reply in enumerate(replies)}

    browser, downloads = session_of(actor.user), {}
    for path in [*planted.pages, *planted.replies, *admin_pages()]:
        reply = browser.get(path)
        assert reply.status_code < 500 or path == "/healthz", path
        seen[path] = f"{reply.headers} {(body := reply.getvalue().decode('utf-8-sig'))}"
        if reply["Content-Type"].startswith("text/csv"):
            downloads[path] = [cell for row in csv.reader(io.StringIO(body)) for cell in row]
    seen |= stored_rows()
    seen |= arguments_under(psutil.Process())
    logs = [live.log, *live.home.logs.glob("*"), *stores.home.logs.glob("*")]
    seen |= {str(log): log.read_text(errors="replace") for log in logs}
    seen |= {"this process's log": caplog.text, "the alert": chat.messages[0].text}

    assert source.user in seen[f"{api.root}export/"]  # the search does see what is there
    secrets = [source.password, SECRET, TOKEN, USERS_PASSWORD, api.token]
    assert [(where, one) for where, text in seen.items() for one in secrets if one in text] == []

    assert len([cells for cells in downloads.values() if f"'{FORMULA}" in cells]) >= 3
    assert [path for path, cells in downloads.items() if any(c[:1] == "=" for c in cells)] == []
