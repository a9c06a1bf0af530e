import random
from collections import Counter
from datetime import date, timedelta

import pytest

from headrace.core.errors import HeadraceError
from headrace.transfer import increments
from headrace.transfer.increments import Remembered, Seen, Sieve, earlier
from headrace.transfer.rows import Chunk, text_rows
from headrace.transfer.shapes import Field

NOTE, AT = Field("note", "text", "text"), Field("at", "integer", "integer")


def sieve_from(start, keep_from, packed):
    both = [NOTE, AT]
    return Sieve([*both, AT], 2, start, keep_from, seen=[Seen(packed)], was=both, now=both)


@pytest.mark.parametrize("seed", range(20))
def test_rows_that_arrive_within_the_look_back_pass_exactly_once(seed):
    chance = random.Random(seed)
    look_back = chance.randrange(4)
    table, passed, mark, packed = [], [], 0, b""
    for _ in range(15):
        start = mark - look_back
        for _ in range(chance.randrange(8)):
            at = chance.choice([*range(start, mark + 3), "\\N"])
            table.append((chance.choice("ab"), at))
        mark = max([mark, *(at for _, at in table if isinstance(at, int))])
        chance.shuffle(table)
        sieve = sieve_from(start, mark - look_back, packed)
        chunk = Chunk.of([f"{note}\t{at}\t{at}\n".encode() for note, at in table])
        passed += [row for one in sieve.passed([chunk]) for row in text_rows(one.data)]
        packed = sieve.remembered.packed()
        assert Counter(passed) == Counter(f"{note}\t{at}\n".encode() for note, at in table)


def test_digests_that_no_row_took_are_counted_one_by_one():
    remembered = Remembered()
    remembered.extend([5, 7, 7, 7, 9, 9])
    seen = Seen(remembered.packed())
    assert [seen.take(digest) for digest in (7, 7, 8, 5, 5)] == [True, True, False, True, False]
    assert list(seen.untaken()) == [7, 9, 9]


def test_a_date_looks_back_by_whole_days():
    assert earlier(date(2026, 3, 1), timedelta(hours=1)) == date(2026, 2, 28)
    assert earlier(date(2026, 3, 1), 0) == date(2026, 3, 1)


def test_too_wide_a_boundary_is_refused(monkeypatch):
    monkeypatch.setattr(increments, "MAX_BOUNDARY_ROWS", 2)
    with pytest.raises(HeadraceError, match="finer field"):
        list(sieve_from(1, 1, b"").passed([Chunk.of([b"a\t1\t1\n"] * 3)]))
