import struct

from hypothesis import given
from hypothesis import strategies as st

from headrace.transfer import rows as formats
from headrace.transfer.parallel import key_ranges

AWKWARD = st.lists(st.sampled_from([b"\\", b"\t", b"\n", b"\r", b"N", b"n", b".", b"\0", b"\x0b"]))
VALUES = st.none() | st.binary(max_size=8) | AWKWARD.map(b"".join)
TABLES = st.integers(1, 4).flatmap(
    lambda width: st.lists(st.lists(VALUES, min_size=width, max_size=width), min_size=1, max_size=5)
)
KEYS = st.integers(-(2**63), 2**64) | st.integers(-30, 30)


def holds(keys, key):
    return (keys.start is None or keys.start <= key) and (keys.stop is None or key < keys.stop)


@given(TABLES)
def test_encoded_rows_are_read_back_as_they_were(table):
    lines = formats.text_rows(formats.encode(table, {}))

    assert [formats.text_values(line) for line in lines] == table


@given(TABLES)
def test_binary_rows_are_cut_at_their_boundaries(table):
    def packed(value):
        return struct.pack("!i", -1) if value is None else struct.pack("!i", len(value)) + value

    data = b"".join(struct.pack("!h", len(row)) + b"".join(map(packed, row)) for row in table)

    assert [formats.binary_values(row) for row in formats.binary_rows(data)] == table


def test_a_shown_value_is_short_and_storable():
    assert formats.shown("😀".encode() * 9, 3) == "😀😀😀…"
    assert formats.shown(b"a\0\xff", 9) == "a\\0\\xff"


@given(ends=st.tuples(KEYS, KEYS).map(sorted), count=st.integers(1, 60), other=KEYS)
def test_every_key_lies_in_exactly_one_range(ends, count, other):
    ranges = key_ranges(*ends, count)
    edges = [keys.start + step for keys in ranges[1:] for step in (-1, 0, 1)]

    assert len(ranges) == min(count, ends[1] - ends[0] + 1)
    for key in [*ends, other, *edges]:
        assert sum(holds(keys, key) for keys in ranges) == 1


def test_twenty_keys_are_shared_out_evenly_at_every_count():
    for count in range(1, 61):
        shares = [sum(holds(one, key) for key in range(1, 21)) for one in key_ranges(1, 20, count)]
        assert sum(shares) == 20
        assert max(shares) - min(shares) <= 1
