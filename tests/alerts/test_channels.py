"""Setting channels up, by REST and by YAML."""

import pytest
from django.test import Client

from alerts.channels import check_recipients
from alerts.models import Channel
from headrace.cli.documents import _variables_in
from headrace.core.errors import Refused
from headrace.spaces.models import Role
from tests.support.channels import mail_settings
from tests.support.receivers import SECRET, TOKEN

URL = f"https://bots.example.com/send?access_token={TOKEN}"
DOCUMENT = """\
headrace: 1
channels:
  - name: mail
    kind: email
    host: smtp.example.com
    sender: alerts@example.com
    user: alerts
    password_env: SMTP_PASSWORD
  - name: on-call
    kind: dingtalk
    language: zh-hans
    url_env: BOT_URL
"""
VARIABLES = {"SMTP_PASSWORD": SECRET, "BOT_URL": URL}


def problems_of(reply):
    assert reply.status_code == 400, reply.content
    return {one["place"]: one["message"] for one in reply.json()["problems"]}


def actions(changes):
    return [change["action"] for change in changes]


def test_only_administrators_set_up_and_test_channels(member, api_as, new_channel, chat):
    path = f"channels/{new_channel('webhook').pk}/"
    body = {"name": "other", "kind": "webhook", "settings": chat.settings("webhook")}

    def statuses(role):
        api = api_as(member(role))
        replies = [
            api.get(path),
            api.post("channels/", body),
            api.post("channels/test/", body),
            api.patch(path, {"name": "renamed"}),
            api.post(f"{path}test/"),
            api.delete(path),
        ]
        return [reply.status_code for reply in replies]

    assert statuses(Role.DEVELOPER) == [200, 403, 403, 403, 403, 403]
    assert chat.requests == []
    assert statuses(Role.ADMINISTRATOR) == [200, 201, 200, 200, 200, 204]
    assert len(chat.messages) == 2


def test_secrets_are_encrypted_and_shown_nowhere(actor, api, new_channel):
    kinds = [one["kind"] for one in api.get("channels/kinds/").json() if "mail" not in one["kind"]]
    channels = [*map(new_channel, kinds), new_channel("email", password=SECRET)]
    actor.user.is_staff = actor.user.is_superuser = True
    actor.user.save()
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")
    replies = [
        api.get("channels/"),
        api.get("export/"),
        client.get(f"/s/{actor.space.key}/settings/channels/"),
        *(client.get(f"/admin/alerts/channel/{one.pk}/change/") for one in channels),
    ]
    assert {reply.status_code for reply in replies} == {200}
    shown = [reply.content.decode() for reply in replies]
    stored = list(Channel.objects.filter(space=actor.space).values())
    everything = repr([shown, stored, [one.transport() for one in channels]])
    assert TOKEN not in everything
    assert SECRET not in everything


@pytest.mark.parametrize(
    ("kind", "settings", "place", "words"),
    [
        ("sms", {}, "kind", "Choose one of: email, mail_group"),
        ("wecom", {}, "settings.url", "required"),
        ("wecom", {"url": "ftp://bots.example.com"}, "settings.url", "begins with https://"),
        ("wecom", {"url": "https://bots.example.com:x/"}, "settings.url", "whole address"),
        ("wecom", {"url": "https://[/"}, "settings.url", "whole address"),
        ("wecom", {"url": "https://a:b@bots.example.com/"}, "settings.url", "user name"),
        ("wecom", {"url": URL, "secret": "x"}, "settings.secret", "Unknown key"),
        ("webex", {"token": "a\nb"}, "settings.token", "line breaks"),
        ("webex", {"token": "令牌"}, "settings.token", "ASCII"),
        ("webex", {"token": "a", "api_url": URL}, "settings.api_url", "from ? or #"),
        ("email", mail_settings(70000), "settings.port", "at most 65535"),
        ("email", mail_settings(25, host="a:25"), "settings.host", "without a scheme or port"),
        ("email", mail_settings(25, sender="li"), "settings.sender", "not an e-mail address"),
        ("mail_group", mail_settings(25, addresses=[]), "settings.addresses", "empty"),
        ("mail_group", mail_settings(25, addresses=["li"]), "settings.addresses.0", "li is not"),
    ],
)
def test_a_bad_setting_is_refused_at_its_place(api, kind, settings, place, words):
    reply = api.post("channels/", {"name": "a", "kind": kind, "settings": settings})
    assert words in problems_of(reply)[place]


def test_an_edit_keeps_what_it_leaves_out_and_removes_what_it_empties(api, new_channel):
    new_channel("wecom")
    path = f"channels/{new_channel('dingtalk').pk}/"
    assert "already a channel" in problems_of(api.patch(path, {"name": "wecom"}))["name"]
    changed = api.patch(path, {"settings": {"keyword": "alert"}}).json()
    assert (changed["settings"], changed["secrets"]) == ({"keyword": "alert"}, ["secret", "url"])
    changed = api.patch(path, {"settings": {"keyword": "", "secret": None}}).json()
    assert (changed["settings"], changed["secrets"]) == ({}, ["url"])


def test_a_stored_secret_does_not_follow_a_channel_to_another_server(api, new_channel, chat):
    other = f"{chat.url}/webhook/other"
    for channel, change, secret in [
        (new_channel("email", password=SECRET), {"user": "other"}, "password"),
        (new_channel("webex"), {"api_url": other}, "token"),
        (new_channel("feishu"), {"api_url": other}, "secret"),
        (new_channel("webhook", token=TOKEN), {"url": other}, "token"),
    ]:
        path = f"channels/{channel.pk}/"
        for send, route in [(api.patch, path), (api.post, f"{path}test/")]:
            problems = problems_of(send(route, {"settings": change}))
            assert "Give it again" in problems[f"settings.{secret}"]
        assert api.patch(path, {"settings": change | {secret: "new"}}).status_code == 200
    assert chat.requests == []


def test_a_test_reports_each_recipient_is_logged_and_changes_nothing(api, new_channel, smtp):
    channel = new_channel("email")
    smtp.refusals["wu@example.com"] = "451 Try later"
    path = f"channels/{channel.pk}/test/"
    assert problems_of(api.post(path)) == {"recipients": "Name at least one recipient."}
    people, settings = ["li@example.com", "wu@example.com"], {"sender": "tried@example.com"}
    sent, refused = api.post(path, {"recipients": people, "settings": settings}).json()
    assert (sent["state"], refused["state"], refused["due_at"]) == ("sent", "failed", None)
    assert "451: Try later" in refused["error"]
    assert [mail["From"] for mail in smtp.mails] == ["Headrace <tried@example.com>"]
    assert api.get(f"deliveries/?channel={channel.pk}").json()["results"] == [refused, sent]
    assert Channel.objects.get(pk=channel.pk).settings == channel.settings


@pytest.mark.parametrize(
    ("kind", "good", "bad"),
    [
        ("email", "li@example.com", "li@example.com\nBcc: wu@example.com"),
        ("feishu", "ou_12ab", "li"),
        ("feishu_group", "all", 'ou_1"></at>'),
        ("dingtalk", "+86-13800000000", "li"),
        ("wecom", "li.wu", "<@all>"),
    ],
)
def test_recipients_are_checked_as_the_kind_takes_them(kind, good, bad):
    channel = Channel(kind=kind)
    assert check_recipients(channel, [f" {good} ", good]) == [good]
    with pytest.raises(Refused, match=r"^recipients\.1: "):
        check_recipients(channel, [good, bad])
    with pytest.raises(Refused, match="at most 50"):
        check_recipients(channel, [good] * 51)


def test_a_document_round_trips_without_its_secrets(actor, api, apply_yaml, member, api_as):
    assert actions(apply_yaml(DOCUMENT, **VARIABLES)) == ["created", "created"]
    assert actor.space.channels.get(name="on-call").secrets() == {"url": URL}
    assert api.get("export/").content.decode() == DOCUMENT
    assert actions(apply_yaml(DOCUMENT, **VARIABLES)) == ["unchanged", "unchanged"]
    assert actions(apply_yaml(DOCUMENT, BOT_URL=f"{URL}2")) == ["unchanged", "updated"]

    developer = api_as(member(Role.DEVELOPER))
    assert developer.post("apply/", {"document": DOCUMENT}).status_code == 200
    for edit in [("zh-hans", "en"), ("BOT_URL", "OTHER"), ("name: mail", "name: post")]:
        body = {"document": DOCUMENT.replace(*edit), "environment": {"SMTP_PASSWORD": SECRET}}
        assert developer.post("apply/", body).status_code == 403


def test_a_channel_from_the_form_is_exported_with_variables_to_fill_in(
    api, apply_yaml, new_channel, outsider, api_as
):
    new_channel("wecom", "on-call")
    new_channel("wecom", "值班")
    document = api.get("export/").content.decode()
    assert actions(apply_yaml(document)) == ["unchanged", "unchanged"]
    names = [line.split()[-1] for line in document.splitlines() if "url_env" in line]
    assert "CHANNEL_ON_CALL_URL" in names
    body = {"document": document, "environment": dict.fromkeys(names, URL)}
    assert actions(api_as(outsider).post("apply/", body).json()["changes"]) == ["created"] * 2


@pytest.mark.parametrize(
    ("old", "new", "place", "words"),
    [
        ("smtp.example.com", "other.example.com", "0.password_env", "SMTP_PASSWORD is not set"),
        ("name: on-call", "name: new", "1.url_env", "BOT_URL is not set"),
        ("url_env: BOT_URL", f"url: {URL}", "1.url", "name that in url_env"),
        ("BOT_URL", "$BOT_URL", "1.url_env", "without $"),
        ("user:", "usr:", "0.usr", "Did you mean user?"),
        ("alerts@example.com", "alerts", "0.sender", "not an e-mail address"),
        ("dingtalk", "wecom", "1.kind", "cannot be changed"),
    ],
)
def test_a_bad_entry_is_refused_at_its_key(api, apply_yaml, old, new, place, words):
    apply_yaml(DOCUMENT, **VARIABLES)
    reply = api.post("apply/", {"document": DOCUMENT.replace(old, new)})
    assert words in problems_of(reply)[f"channels.{place}"]
    assert TOKEN not in reply.content.decode()


def test_the_apply_command_sends_only_the_variables_that_channels_name(monkeypatch):
    for name, value in (VARIABLES | {"OTHER": "private"}).items():
        monkeypatch.setenv(name, value)
    assert _variables_in(DOCUMENT) == VARIABLES


def test_a_channel_that_a_rule_uses_can_be_renamed_but_not_deleted(api, new_channel):
    path = f"channels/{new_channel('webhook').pk}/"
    rules = f"jobs/{api.post('jobs/', {'name': 'daily'}).json()['id']}/alerts/"
    assert api.post(rules, {"when": "failed", "channel": "webhook"}).status_code == 201
    assert api.patch(path, {"name": "renamed"}).status_code == 200
    reply = api.delete(path)
    assert (reply.status_code, reply.json()["detail"].endswith(": daily.")) == (409, True)
