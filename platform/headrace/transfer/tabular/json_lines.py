"""One JSON object a line. Its keys are the fields, and what is nested stays JSON."""

from collections.abc import Collection, Iterator, Sequence
from functools import lru_cache
from itertools import chain
from typing import Any

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.apis.values import as_json, as_text, read_json
from headrace.transfer.rows import NULL
from headrace.transfer.tabular.headers import LONGEST_NAME, matched
from headrace.transfer.tabular.tables import (
    MOST_COLUMNS,
    Block,
    Fault,
    Table,
    escaped,
    no_rows,
    too_wide,
)

_SAMPLE_ROWS = 1000
_SAMPLE_BYTES = 4 * 1024 * 1024

Line = tuple[int, bytes]


def open_json_lines(
    pieces: Iterator[bytes], wanted: Sequence[str], kept_json: Collection[str]
) -> Table:
    batches = _numbered(pieces)
    head: list[Line] = []
    for batch in batches:
        head += batch
        if len(head) >= _SAMPLE_ROWS or sum(len(text) for _, text in head) > _SAMPLE_BYTES:
            break
    if not head:
        raise no_rows()
    if (start := head[0][1].strip()).startswith(b"[") or start == b"{":
        message = Message("This is one JSON document. JSON Lines has one object on each line.")
        raise Refused(message, at="format")
    kinds: dict[str, set[type]] = {}
    for _, text in head[:_SAMPLE_ROWS]:
        for key, value in (_object(text) or {}).items():
            kinds.setdefault(key, set()).update([] if value is None else [type(value)])
    if len(kinds) > MOST_COLUMNS:
        raise too_wide()
    if not kinds:
        raise Refused(_not_an_object(), at="format", line=head[0][0])
    # A key may first appear far down, so the wanted ones are looked for if any one is known.
    names = list(wanted if matched(wanted, list(kinds)) else filter(str.isprintable, kinds))
    types = {key: "jsonb" for key, seen in kinds.items() if seen and seen <= {dict, list}}
    notes: list[Message] = []
    unread: set[str] = set()
    blocks = _blocks(chain([head], batches), names, kept_json, notes, unread)
    return Table("jsonl", names, blocks, notes, types=types, unread=unread)


def _numbered(pieces: Iterator[bytes]) -> Iterator[list[Line]]:
    first = 1
    for piece in pieces:
        lines = piece.splitlines()
        yield [(line, text) for line, text in enumerate(lines, first) if text.strip()]
        first += len(lines)


def _object(text: bytes) -> dict[str, Any] | None:
    try:
        value = read_json(text.decode())
    except ValueError:
        return None
    return value if isinstance(value, dict) else None


def _blocks(
    batches: Iterator[list[Line]],
    names: list[str],
    kept_json: Collection[str],
    notes: list[Message],
    unread: set[str],
) -> Iterator[Block]:
    unseen = set(names)
    spellings = [as_json if name in kept_json else as_text for name in names]

    @lru_cache(maxsize=64)
    def keys_for(keys: tuple[str, ...]) -> list[str]:
        places = matched(names, keys)
        unseen.difference_update(places)
        if len(unread) < MOST_COLUMNS:
            others = set(keys).difference(keys[at] for at in places.values())
            unread.update(key for key in others if len(key) <= LONGEST_NAME)
        return [keys[places[name]] if name in places else name for name in names]

    for batch in batches:
        rows, lines, faults = [], [], []
        for line, text in batch:
            try:
                if (record := _object(text)) is None:
                    raise ValueError
                values = map(record.get, keys_for(tuple(record)))
                cells = [
                    NULL if one is None else escaped(spelled(one).encode())
                    for one, spelled in zip(values, spellings, strict=True)
                ]
            except (ValueError, RecursionError):
                faults.append(Fault(line, [escaped(text)], _not_an_object()))
                continue
            rows.append(b"\t".join(cells) + b"\n")
            lines.append(line)
        yield Block(b"".join(rows), lines, faults)
    if unseen:
        listed = ", ".join(sorted(unseen))
        notes.append(Message("No line has these keys, so they are NULL: %(names)s.", names=listed))


def _not_an_object() -> Message:
    return Message("This line is not a valid JSON object.")
