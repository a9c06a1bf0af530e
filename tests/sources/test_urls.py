from urllib.parse import quote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.core.errors import Refused
from headrace.core.specs import Invalid
from headrace.sources.addresses import clean_host, read_url, write_url
from headrace.transfer.connectors import Address

SHOP = {
    "kind": "mysql",
    "host": "db",
    "port": None,
    "database": "shop",
    "user": "reader",
    "options": {},
}
seeded = settings(derandomize=True, max_examples=200, deadline=None, database=None)
names = st.text(st.characters(codec="utf-8"), min_size=1, max_size=12)


@pytest.mark.parametrize(
    ("url", "differences"),
    [
        ("mysql://reader@db/shop", {}),
        ("  MySQL://reader@DB/shop\n", {}),
        ("mariadb://reader@db:3307/shop", {"port": 3307}),
        ("postgres://reader@db/shop", {"kind": "postgresql"}),
        ("jdbc:postgresql://db/shop?user=reader", {"kind": "postgresql"}),
        ("jdbc:mysql://db/shop?user=reader&password=a+b%26", {"password": "a+b&"}),
        ("mysql://reader:p@ss:word@db/shop", {"password": "p@ss:word"}),
        ("mysql://reader:%23%2F%3F100%@db/shop", {"password": "#/?100%"}),
        ("mysql://reader:@db/shop", {"password": ""}),
        ("mysql://读者:口令@db/商店", {"user": "读者", "password": "口令", "database": "商店"}),
        ("mysql://reader%40corp@db/%E5%95%86%20a", {"user": "reader@corp", "database": "商 a"}),
        ("mysql://reader@[::1]:3307/shop", {"host": "::1", "port": 3307}),
        (
            "postgresql://reader@db/shop?sslmode=require",
            {"kind": "postgresql", "options": {"sslmode": "require"}},
        ),
    ],
)
def test_common_spellings_are_read(url, differences):
    assert read_url(url) == SHOP | differences


@pytest.mark.parametrize(
    ("url", "cause"),
    [
        ("reader:hunter2@db/shop", "begins with one of"),
        ("oracle://reader:hunter2@db/shop", "postgresql://"),
        ("mysql://reader:hunter2/shop", "port must be a number"),
        ("mysql://reader:hunter2@db:70000/shop", "port must be a number"),
        ("mysql://reader:hunter2@::1/shop", "in brackets"),
        ("mysql://reader:12/hunter2@db/shop", "%2F"),
        ("mysql://reader:12?hunter2=@db/shop", "%3F"),
        ("mysql://reader:hunter2#@db/shop", "%23"),
        ("mysql://reader:[hunter2@db/shop", "%5B"),
        ("mysql://reader:hunter2%ff@db/shop", "%25"),
        ("mysql://db/shop?password=a&hunter2", "name=value"),
        ("mysql://db/shop?password=a&hunter2=b", "Their options are"),
    ],
)
def test_a_mistake_is_named_without_quoting_the_password(url, cause):
    with pytest.raises(Refused) as refusal:
        read_url(url)
    assert cause in str(refusal.value)
    assert "hunter2" not in str(refusal.value)


@seeded
@given(names, names, names, st.sampled_from(["db.example.com", "10.0.0.1", "fe80::1%eth0"]))
def test_a_written_url_reads_back_the_same(database, user, option, host):
    fields = {
        "kind": "postgresql",
        "host": host,
        "port": 5433,
        "database": database,
        "user": user,
        "options": {"sslmode": option},
    }
    assert read_url(write_url(Address(**fields))) == fields


@seeded
@given(names)
def test_any_escaped_password_is_read_exactly(password):
    assert read_url(f"mysql://reader:{quote(password, safe='')}@db/shop")["password"] == password


@seeded
@given(st.text("@:/?#[]%&=a1 ／", max_size=6), st.text("@:/?#[]%&=a1 ／", max_size=6))
def test_an_unescaped_password_ends_up_nowhere_but_in_the_password(before, after):
    try:
        shown = read_url(f"mysql://reader:{before}hunter2{after}@db/shop") | {"password": ""}
    except Refused as refusal:
        shown = refusal
    assert "hunter2" not in str(shown)


@pytest.mark.parametrize(
    ("typed", "host"),
    [("DB_1.example.com", "db_1.example.com"), ("[0:0::1]", "::1"), ("例.cn", "xn--fsq.cn")],
)
def test_a_host_has_one_spelling(typed, host):
    assert clean_host(typed) == host


@pytest.mark.parametrize("typed", ["db:3306", "a,b", "/run/postgresql", "a b", "a..b", "x" * 64])
def test_only_one_network_host_is_accepted(typed):
    with pytest.raises(Invalid):
        clean_host(typed)
