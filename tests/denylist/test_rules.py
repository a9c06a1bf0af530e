"""What the rules deny, as pure functions. Nothing here opens a socket."""

import socket
import threading
from ipaddress import IPv4Address, ip_network

import pytest
from django.test import override_settings
from hypothesis import given
from hypothesis import strategies as st

from headrace.core.messages import Message
from headrace.core.network import DenyList, NetworkRule, ServerRule, read_network, resolve
from headrace.core.specs import Invalid
from headrace.denylist.builtin import rules_of, servers_of

NAME = Message.verbatim("rule")


@pytest.mark.parametrize(
    ("address", "rule"),
    [
        ("169.254.0.0", "Link-local addresses"),
        ("169.254.255.255", "Link-local addresses"),
        ("::ffff:169.254.1.1", "Link-local addresses"),
        ("64:ff9b::a9fe:101", "Link-local addresses"),
        ("2002:a9fe:101::1", "Link-local addresses"),
        ("fe80::1%eth0", "Link-local addresses"),
        ("febf::1", "Link-local addresses"),
        ("100.100.100.200", "Metadata services of clouds"),
        ("fd00:ec2::254", "Metadata services of clouds"),
        ("169.255.0.0", None),
        ("10.0.0.1", None),
        ("127.0.0.1", None),
        ("fd00::1", None),
    ],
)
def test_the_built_in_networks(address, rule):
    found = DenyList(rules_of("link_local") + rules_of("cloud_metadata")).rule_against(address, 80)
    assert (found and str(found.name)) == rule


@given(st.integers(1, 2**32 - 1), st.integers(0, 32), st.integers(1, 2**32 - 1))
def test_an_address_is_judged_alike_in_each_of_its_forms(start, length, number):
    network = ip_network((start, length), strict=False)
    mapped = read_network(f"::ffff:{network.network_address}/{length + 96}")
    denied = DenyList([NetworkRule(NAME, [mapped])])
    for address in (IPv4Address(number), IPv4Address(start)):
        for form in (f"{address}", f"::ffff:{address}", f"64:ff9b::{address}"):
            assert bool(denied.rule_against(form, 1)) == (address in network)


@pytest.mark.parametrize(
    ("network", "address"), [("127.0.0.1", "0.0.0.0"), ("127.0.0.1", "::ffff:0:0"), ("::1", "::")]
)
def test_the_unspecified_address_counts_as_loopback(network, address):
    denied = DenyList([NetworkRule(NAME, [read_network(network)], port=7)])
    assert denied.rule_against(address, 7)
    assert not denied.rule_against(address, 8)


@pytest.mark.parametrize(
    ("host", "address", "port", "database", "denied"),
    [
        ("127.0.0.1", "127.0.0.9", 5432, "own", True),
        ("127.0.0.1", "::1", 5432, "own", True),
        ("127.0.0.1", "127.0.0.1", 5432, None, True),
        ("127.0.0.1", "127.0.0.1", 5432, "shop", False),
        ("127.0.0.1", "127.0.0.1", 5433, "own", False),
        ("127.0.0.1", "203.0.113.2", 5432, "own", False),
        ("store.test", "203.0.113.2", 5432, "own", True),
        ("store.test", "127.0.0.1", 5432, "own", False),
        ("unresolved.test", "203.0.113.9", 5432, "own", True),
        ("unresolved.test", "203.0.113.9", 5432, "shop", False),
    ],
)
def test_a_store_is_denied_under_all_its_addresses(
    host_names, host, address, port, database, denied
):
    host_names["store.test"] = ["203.0.113.1", "203.0.113.2"]
    rules = DenyList([ServerRule(NAME, host, 5432, "own")])
    assert bool(rules.rule_against(address, port, database)) == denied


def test_a_database_name_is_cut_off_as_postgresql_does():
    rules = DenyList([ServerRule(NAME, "127.0.0.1", 5432, "a" * 63)])
    assert rules.rule_against("127.0.0.1", 5432, "a" * 63 + "tail")


@pytest.mark.parametrize(
    ("database", "servers"),
    [
        ({"HOST": "db", "PORT": 6432}, [("db", 6432)]),
        ({"HOST": "a,b", "PORT": "1,2"}, [("a", 1), ("b", 2)]),
        ({"HOST": "a,b", "PORT": ""}, [("a", 5432), ("b", 5432)]),
        ({"HOST": "db", "OPTIONS": {"hostaddr": "10.0.0.1"}}, [("10.0.0.1", 5432)]),
        ({"OPTIONS": {"host": "/run/postgresql", "port": 5}}, [("127.0.0.1", 5)]),
    ],
)
def test_every_server_that_libpq_may_use_is_a_store(database, servers):
    assert servers_of(database) == servers


@pytest.mark.parametrize(
    ("store", "endpoint", "port", "denied"),
    [
        ("s3://files", "http://localhost:9000", 9000, True),
        ("s3://files", "http://localhost:9000", 9001, False),
        ("s3://files", "https://127.0.0.1", 443, True),
        ("s3://files", "http://127.0.0.1/", 80, True),
        ("s3://files", "http://127.0.0.1:port", 80, False),
        ("s3://files", f"https://{'x' * 64}.test", 443, False),
        ("/srv/files", "http://127.0.0.1:9000", 9000, False),
    ],
)
def test_the_s3_endpoint_is_a_store(store, endpoint, port, denied):
    with override_settings(FILE_STORE=store, S3_ENDPOINT=endpoint):
        rule = DenyList(rules_of("file_store")).rule_against("127.0.0.1", port)
    assert bool(rule) == denied


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("db.test", "Give an IP address"),
        ("10.0.0.0/33", "Give an IP address"),
        ("::1%lo", "Give an IP address"),
        ("10.1.2.3/8", "Did you mean 10.0.0.0/8"),
    ],
)
def test_what_is_no_network_is_refused(text, words):
    with pytest.raises(Invalid, match=words):
        read_network(text)


def test_a_silent_resolver_is_given_up_on(host_names):
    released = threading.Event()
    host_names["slow.test"] = released.wait
    with pytest.raises(TimeoutError):
        resolve("slow.test", 0.01)
    released.set()
    with pytest.raises(socket.gaierror):
        resolve("a" * 70)
