"""Once for each event, again after a failure, and never in another's way."""

import threading
from datetime import timedelta

import pytest
from django.db import connection, transaction
from django.db.models.functions import Now
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from alerts.delivery import Notice, dispatch, enqueue, log
from alerts.delivery.sending import MOST_ATTEMPTS, PAUSES, send_next
from alerts.models import Channel, Delivery, Outlet
from headrace.spaces.models import Role
from tests.support import wait_until
from tests.support.channels import deliver
from tests.support.receivers import SECRET, TOKEN, ChatServer

PEOPLE = ["li@example.com", "wu@example.com"]


def tell(channel, *events, to=(), body="Why it failed"):
    enqueue([Notice(channel, event, f"Subject {event}", body, to) for event in events])


def skip_pauses(space):
    Delivery.objects.filter(space=space, state="retrying").update(due_at=Now())


def states(channel):
    return list(channel.deliveries.order_by("pk").values_list("state", flat=True))


def test_an_event_is_sent_once_however_often_it_is_noticed(actor, new_channel, smtp, chat):
    mail, group = new_channel("email"), new_channel("wecom")
    for mentions in (["li"], ["wu"]):
        tell(mail, "a", "a", to=PEOPLE)
        tell(group, "a", to=mentions)
        deliver(actor.space)
    assert [one["To"] for one in smtp.mails] == PEOPLE
    assert len(chat.messages) == 1
    assert states(mail) + states(group) == ["sent"] * 3


def test_an_event_that_is_rolled_back_is_not_sent(actor, new_channel):
    channel = new_channel("webhook")
    with transaction.atomic():
        tell(channel, "a")
        transaction.set_rollback(True)
    assert deliver(actor.space) == []


def test_senders_in_a_race_send_each_message_once_and_in_order(new_channel, chat):
    channel = new_channel("webhook")
    tell(channel, *map(str, range(12)))

    def race():
        wait_until(lambda: not send_next(channel.outlet_id) and {*states(channel)} == {"sent"})
        connection.close()

    senders = [threading.Thread(target=race) for _ in range(4)]
    for sender in senders:
        sender.start()
    for sender in senders:
        sender.join()
    assert [one.json["subject"] for one in chat.requests] == [f"Subject {n}" for n in range(12)]


def test_a_refused_recipient_costs_the_others_no_repeat(actor, new_channel, smtp):
    smtp.refusals[PEOPLE[1]] = "451 Try later"
    tell(new_channel("mail_group", addresses=PEOPLE), "a")
    assert [one.state for one in deliver(actor.space)] == ["sent", "retrying"]
    smtp.refusals.clear()
    skip_pauses(actor.space)
    assert [(one.attempts, one.error) for one in deliver(actor.space)] == [(1, None), (2, None)]
    assert [one["To"] for one in smtp.mails] == PEOPLE


def test_webex_tells_the_room_and_each_person(actor, new_channel, chat):
    tell(new_channel("webex"), "a", to=PEOPLE[:1])
    deliver(actor.space)
    targets = [one.json.get("roomId") or one.json["toPersonEmail"] for one in chat.messages]
    assert targets == ["room-1", PEOPLE[0]]


def test_pauses_grow_until_it_fails_and_an_operator_tries_again(
    actor, new_channel, chat, member, api_as
):
    chat.replies += [(500, "")] * MOST_ATTEMPTS
    tell(new_channel("webhook"), "a")
    for pause in PAUSES:
        before = timezone.now()
        skip_pauses(actor.space)
        (delivery,) = deliver(actor.space)
        assert before + pause <= delivery.due_at <= timezone.now() + pause
    skip_pauses(actor.space)
    (delivery,) = deliver(actor.space)
    assert (delivery.state, delivery.due_at, len(delivery.failures)) == ("failed", None, 8)

    path, operator = f"deliveries/{delivery.pk}/retry/", api_as(member(Role.OPERATOR))
    assert api_as(member(Role.VIEWER)).post(path).status_code == 403
    assert operator.post(path).json()["state"] == "queued"
    assert deliver(actor.space)[0].state == "sent"
    assert operator.post(path).status_code == 409
    assert {one.json["id"] for one in chat.requests} == {str(delivery.key)}


def test_a_message_whose_sender_died_is_sent_after_the_lease(actor, new_channel, chat):
    channel = new_channel("webhook")
    with transaction.atomic():
        tell(channel, "a", "b")
        channel.deliveries.update(state="sending", attempts=1, due_at=Now() + timedelta(hours=1))
        channel.deliveries.filter(subject="Subject b").update(attempts=MOST_ATTEMPTS)
    assert not send_next(channel.outlet_id)
    channel.deliveries.update(due_at=Now())
    first, second = deliver(actor.space)
    assert (first.state, first.attempts, second.state) == ("sent", 2, "failed")
    assert "may have arrived" in second.error["template"]
    assert len(chat.requests) == 1


def test_a_burst_is_merged_into_messages_that_hold_it_whole(actor, new_channel, chat):
    events, body = [f"{n:02}" for n in range(30)], "错" * 100
    tell(new_channel("wecom"), *events, body=body)
    assert {one.state for one in deliver(actor.space)} == {"sent"}
    assert len(chat.messages) == 5
    told = "\n\n".join(one.text for one in chat.messages)
    assert told == "\n\n".join(f"Subject {event}\n{body}" for event in events)


def test_a_throttled_bot_rests_for_every_channel_and_test_that_uses_it(
    actor, api, new_channel, chat, monkeypatch
):
    first, second = new_channel("dingtalk", "first"), new_channel("dingtalk", "second")
    chat.replies.append((200, {"errcode": 410100, "errmsg": "send too fast"}))
    tell(first, "a")
    (delivery,) = deliver(actor.space)
    assert delivery.due_at > timezone.now() + timedelta(minutes=5)
    tell(second, "b")
    assert not send_next(second.outlet_id)
    monkeypatch.setattr("alerts.delivery.trying._WAIT_FOR_TURN_SECONDS", 0)
    assert api.post(f"channels/{second.pk}/test/").status_code == 409
    assert len(chat.requests) == 1


def test_a_bot_rests_between_two_messages(actor, new_channel):
    channel = new_channel("dingtalk")
    before = timezone.now()
    tell(channel, "a")
    deliver(actor.space)
    assert Outlet.objects.get(channels=channel).free_at > before + timedelta(minutes=1) / 20


def test_channels_that_hang_hold_up_neither_the_tick_nor_another_channel(new_channel, chat):
    with ChatServer() as hanging:
        hanging.open.clear()
        stuck = [new_channel("webhook", f"s{n}", **hanging.settings("webhook")) for n in range(5)]
        for channel in stuck:
            tell(channel, "a")
        wait_until(lambda: dispatch.start_senders() or len(hanging.requests) == len(stuck))
        well = new_channel("webhook")
        tell(well, "a")
        wait_until(lambda: dispatch.start_senders() or states(well) == ["sent"])
        assert [states(channel) for channel in stuck] == [["sending"]] * len(stuck)
        hanging.open.set()
        wait_until(lambda: all(states(channel) == ["sent"] for channel in stuck))
    assert len(hanging.requests) == len(stuck)


def test_an_alert_for_nobody_is_logged_as_failed(api, new_channel):
    tell(new_channel("email"), "a")
    (delivery,) = api.get("deliveries/?state=failed").json()["results"]
    assert delivery["error"] == "None of the recipients has an address on this channel."
    assert not delivery["can_retry"]


def test_a_secret_that_the_server_repeats_is_not_logged(actor, api, new_channel, chat, caplog):
    chat.replies.append((200, {"errcode": 1, "errmsg": f"{TOKEN} {SECRET} \0 {'x' * 5000}"}))
    tell(new_channel("dingtalk"), "a")
    deliver(actor.space)
    (delivery,) = api.get("deliveries/").json()["results"]
    assert "error 1: *** *** " in delivery["error"]
    assert len(delivery["error"]) < 400
    assert TOKEN not in caplog.text


def test_a_lost_key_fails_the_delivery_and_the_secret_can_be_entered_again(
    actor, api, new_channel, chat
):
    channel = new_channel("wecom")
    Channel.objects.filter(pk=channel.pk).update(encrypted_secrets={"url": "0badc0de:x"})
    tell(channel, "a")
    (delivery,) = deliver(actor.space)
    assert "key 0badc0de" in api.get(f"deliveries/{delivery.pk}/").json()["error"]
    api.patch(f"channels/{channel.pk}/", {"settings": chat.settings("wecom")})
    api.post(f"deliveries/{delivery.pk}/retry/")
    assert deliver(actor.space)[0].state == "sent"


def test_deleting_a_channel_fails_what_is_unsent_and_keeps_the_log(
    actor, api, new_channel, closed_port
):
    channel = new_channel("email", port=closed_port)
    tell(channel, "a", to=PEOPLE[:1])
    deliver(actor.space)
    assert api.delete(f"channels/{channel.pk}/").status_code == 204
    (delivery,) = api.get("deliveries/").json()["results"]
    assert (delivery["state"], delivery["channel_name"]) == ("failed", "email")
    assert api.post(f"deliveries/{delivery['id']}/retry/").json()["detail"] == delivery["error"]


def test_old_deliveries_are_forgotten(actor, new_channel):
    channel = new_channel("webhook")
    tell(channel, "old", "new")
    old, new = deliver(actor.space)
    Delivery.objects.filter(pk=old.pk).update(created_at=Now() - log.KEPT - timedelta(hours=1))
    log.forget_old_deliveries()
    assert list(channel.deliveries.all()) == [new]


@pytest.mark.parametrize(
    "path",
    [
        "/api/v1/spaces/{}/deliveries/",
        "/api/v1/spaces/{}/channels/",
        "/s/{}/alerts/",
        "/s/{}/settings/channels/",
    ],
)
def test_lists_take_the_same_number_of_queries_at_any_length(actor, api, new_channel, path):
    client = Client()
    client.force_login(actor.user, "django.contrib.auth.backends.ModelBackend")

    def queries_with(*names):
        for name in names:
            job = actor.space.jobs.get(pk=api.post("jobs/", {"name": name}).json()["id"])
            enqueue([Notice(new_channel("email", name), "a", "Subject", "", job=job)])
        with CaptureQueriesContext(connection) as queries:
            assert client.get(path.format(actor.space.key)).status_code == 200
        return len(queries)

    assert queries_with("a") == queries_with("b", "c", "d")
