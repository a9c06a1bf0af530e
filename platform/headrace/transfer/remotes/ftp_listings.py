"""The lines of MLSD and LIST.

They are read as bytes, so that one name in another encoding spoils only its own line. LIST's
times are left out: they have no zone, no seconds and often no year.
"""

import re
from datetime import UTC, datetime

from headrace.transfer.remotes.entries import Listed, Type

_UNIX = re.compile(
    rb"""(?P<type>[-a-zA-Z])[-a-zA-Z]{9}\S?\ ++(?:\S++\ ++){1,6}?(?P<size>\d{1,19})\ ++
    (?: (?:\d{0,2}[^\s\d]\S*+\ ++\d\d?[^\s\d]*+|\d\d?\ ++[^\s\d]++)
        (?:\ ++\d\d?:\d\d(?::\d\d)?|\ {2,}\d{4}|\ \d{4}\ ?)
      | \d{4}-\d\d-\d\d\ \d\d:\d\d(?::\d\d)?
    )\ (?P<name>.+)""",
    re.VERBOSE,
)
_DOS = re.compile(
    rb"""\d{2,4}[-/]\d\d[-/]\d{2,4}\ ++\d\d?:\d\d(?::\d\d)?(?:\ ?[AP]M)?\ ++
    (?:<(?P<type>[A-Z]+)>\ ++|(?P<size>\d[\d,]{0,24})\ )(?P<name>.+)""",
    re.VERBOSE,
)
_TOTAL = re.compile(rb"[^\s\d]++ \d++")
_TIME = re.compile(rb"(\d{8})(\d{6}(?:\.\d+)?)")
_UNIX_TYPES = {b"-": Type.FILE, b"d": Type.DIRECTORY, b"l": Type.LINK}
_DOS_TYPES = {None: Type.FILE, b"DIR": Type.DIRECTORY}
_FACT_TYPES = {b"file": Type.FILE} | dict.fromkeys([b"dir", b"cdir", b"pdir"], Type.DIRECTORY)


def read_time(text: bytes) -> datetime | None:
    """MLSD's and MDTM's times, which RFC 3659 puts in UTC."""
    if not (found := _TIME.fullmatch(text)):
        return None
    try:
        return datetime.fromisoformat(f"{found[1].decode()}T{found[2].decode()}").replace(
            tzinfo=UTC
        )
    except ValueError:
        return None


def read_size(text: bytes) -> int | None:
    return int(text) if text.isdigit() and len(text) < 19 else None


def read_facts(line: bytes) -> Listed:
    """A line of MLSD. The directory itself and its parent are given the name "."."""
    head, space, name = line.partition(b"; ")
    facts = {
        key.lower(): value for key, _, value in (one.partition(b"=") for one in head.split(b";"))
    }
    said = facts.get(b"type", b"").lower()
    if not (space and said):
        return Listed(line, Type.UNREADABLE)
    return Listed(
        b"." if said in (b"cdir", b"pdir") else name,
        _FACT_TYPES.get(said) or (Type.LINK if b"link" in said else Type.SPECIAL),
        read_size(facts.get(b"size", b"")),
        read_time(facts.get(b"modify", b"")),
        facts.get(b"unique", b""),
    )


def read_list_line(line: bytes) -> Listed | None:
    """None for the sum of blocks with which `ls` begins."""
    if found := _UNIX.fullmatch(line):
        kind = _UNIX_TYPES.get(found["type"], Type.SPECIAL)
        name = found["name"].partition(b" -> ")[0] if kind is Type.LINK else found["name"]
        return Listed(name, kind, read_size(found["size"]))
    if found := _DOS.fullmatch(line):
        size = read_size((found["size"] or b"").replace(b",", b""))
        return Listed(found["name"], _DOS_TYPES.get(found["type"], Type.LINK), size)
    return None if _TOTAL.fullmatch(line) else Listed(line, Type.UNREADABLE)
