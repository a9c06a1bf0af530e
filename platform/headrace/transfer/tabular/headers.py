"""Finding the header under a title, and matching names as people vary them."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from statistics import median_low

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.rows import unescape
from headrace.transfer.tabular.tables import Record, extent, is_blank, no_rows

# So many rows are looked at to find the header.
HEAD_ROWS = 100
LONGEST_NAME = 200
_COLUMN_BYTES = 63
_DATA = re.compile(rb"\s*[-+]?\d[\d\s.,:/TZ+-]*")


@dataclass(frozen=True)
class Header:
    """`line` is 0 for a file without a header."""

    line: int
    names: list[str]
    notes: list[Message]


def column_name(name: str) -> str:
    """A field's name as a column would have it: "Order ID" gives order_id."""
    plain = re.sub(r"[\W_]+", "_", folded(name)).strip("_")
    if not plain or plain[0].isdigit():
        plain = f"column_{plain}".rstrip("_")
    return plain.encode()[:_COLUMN_BYTES].decode(errors="ignore")


def matched(wanted: Iterable[str], names: Sequence[str]) -> dict[str, int]:
    """Where each wanted name is. A looser likeness counts only if one name alone has it."""
    places: dict[str, int] = {}
    pending = list(dict.fromkeys(wanted))
    for key in (str, folded, _bare, column_name):
        known: dict[str, list[int]] = {}
        taken = set(places.values())
        for index, name in enumerate(names):
            if index not in taken:
                known.setdefault(key(name), []).append(index)
        places |= {name: at[0] for name in pending if len(at := known.get(key(name), [])) == 1}
        if not (pending := [name for name in pending if name not in places]):
            break
    return places


def distinct(names: Iterable[str]) -> tuple[list[str], list[Message]]:
    """A blank name becomes column_3, and the second "note" becomes note_2."""
    given = [" ".join(name.replace("\0", "").split())[:LONGEST_NAME] for name in names]
    reserved = set(map(folded, given))
    counts: dict[str, int] = {}
    result, notes = [], []
    for place, name in enumerate(given, 1):
        stem = unique = name or f"column_{place}"
        key = folded(stem)
        if key in counts or (not name and key in reserved):
            while folded(unique) in reserved:
                counts[key] = counts.get(key, 1) + 1
                unique = f"{stem}_{counts[key]}"
            message = Message(
                "The header repeats %(name)s. Column %(place)s is called %(unique)s.",
                name=stem,
                place=place,
                unique=unique,
            )
            notes.append(message)
        counts.setdefault(key, 1)
        reserved.add(folded(unique))
        result.append(unique)
    return result, notes[:5]


def several(widths: Sequence[int]) -> list[int]:
    """The widths above one, unless they are the odd ones in a file of one column."""
    wide = [width for width in widths if width > 1]
    return wide if 2 * len(wide) > len(widths) or min(widths[-2:], default=0) > 1 else []


def find_header(head: Sequence[Record], line: int | None, wanted: Sequence[str]) -> Header:
    rows = [record for record in head if extent(record[1])]
    if not rows:
        raise no_rows()
    if line == 0:
        width = median_low(len(cells) for _, cells in rows)
        return Header(0, [f"column_{n + 1}" for n in range(width)], [])
    if line is not None:
        for index, (start, _) in enumerate(rows):
            if start == line:
                return _header(rows[index:])
        message = Message("Line %(line)s holds no header. Check header_row.", line=line)
        raise Refused(message, at="header_row")
    order = [_likeliest(rows), *range(len(rows))]
    headers = (_header(rows[index:]) for index in order)
    found = next(
        (one for one in headers if len(matched(wanted, one.names)) == len(set(wanted))), None
    ) or _header(rows[order[0] :])
    if found.line != rows[0][0]:
        message = Message(
            "Line %(line)s is taken as the header, and the lines above it are left out. "
            "Set header_row to choose another.",
            line=found.line,
        )
        found.notes.append(message)
    return found


def _likeliest(rows: Sequence[Record]) -> int:
    """The first row that is as wide as the table, or the row of words above it if that is data."""
    usual = median_low(several([extent(cells) for _, cells in rows]) or [1])
    filled = [[cell for cell in cells if not is_blank(cell)] for _, cells in rows]
    wide = (i for i, (_, cells) in enumerate(rows) if extent(cells) >= usual < 2 * len(filled[i]))
    first = next(wide, 0)
    if any(map(_DATA.fullmatch, filled[first])):
        for index in reversed(range(first)):
            words = filled[index]
            if len(words) > 1 and 2 * len(words) >= usual and not any(map(_DATA.fullmatch, words)):
                return index
    return first


def _header(rows: Sequence[Record]) -> Header:
    line, cells = rows[0]
    # A blank name at the end is a trailing separator, unless most rows have values under it.
    below = median_low([extent(cells) for _, cells in rows[1:10]] or [0])
    width = max(extent(cells), min(below, len(cells)))
    names, notes = distinct(
        "" if is_blank(one) else unescape(one).decode() for one in cells[:width]
    )
    return Header(line, names, notes)


def folded(name: str) -> str:
    return unicodedata.normalize("NFKC", name).casefold().strip()


def _bare(name: str) -> str:
    return re.sub(r"[\s_.\-\ufeff\u200b]+", "", folded(name))
