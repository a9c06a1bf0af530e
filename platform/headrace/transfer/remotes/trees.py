"""From what a server lists to entries that are safe to follow."""

import posixpath
from collections.abc import Callable, Iterator

from headrace.core.messages import Message
from headrace.transfer.remotes.entries import (
    LONGEST_PATH,
    Entry,
    Listed,
    Type,
    Unusable,
    is_safe,
    shown,
)
from headrace.transfer.remotes.errors import RemoteError, Transient
from headrace.transfer.remotes.sessions import Session

DEEPEST = 32

SPECIAL = Message("This is neither a file nor a directory.")
_LINK = Message("This is a link to a directory, and those are not followed.")
_LOOP = Message("This leads back to a directory above it, and is not followed.")
_UNSAFE = Message(
    "This name is not safe to use: it is only dots, or has a slash, backslash or control character."
)


def entry_of(path: str, parts: tuple[str, ...], found: Listed) -> Entry:
    if found.type is Type.DIRECTORY:
        return Entry(path, parts, True, 0, found.modified, found.identity)
    return Entry(path, parts, False, found.size or 0, found.modified)


def entries_of(
    session: Session, directory: Entry, most: int | None, words: str
) -> list[Entry | Unusable]:
    listing = {
        one.name: one
        for one in session.listing(directory.path)
        if not (one.name in (b".", b"..") and one.type is Type.DIRECTORY)
    }
    ordered = sorted(listing.values(), key=lambda one: (one.type is not Type.DIRECTORY, one.name))
    prefix = posixpath.join(directory.path, "")
    named = [(one, *_name_of(one, session.encoding)) for one in ordered]
    named = [one for one in named if words.casefold() in one[1].casefold()][:most]

    vague = [(prefix + name, one) for one, name, flaw in named if not (flaw or one.complete)]
    files = [(path, one) for path, one in vague if one.type is Type.FILE]
    links = [path for path, one in vague if one.type is Type.LINK]
    answers = dict(zip(links, session.look_up(links), strict=True))
    answers.update(zip((path for path, _ in files), session.complete(files), strict=True))

    entries: list[Entry | Unusable] = []
    for one, name, flaw in named:
        path, parts = prefix + name, (*directory.parts, name)
        found, is_link = answers.get(path, one), one.type is Type.LINK
        if flaw:
            readable = flaw is _UNSAFE and one.type is Type.FILE
            file_name = one.name.decode(session.encoding) if readable else None
            entries.append(Unusable(path, parts, flaw, file_name=file_name))
        elif isinstance(found, Transient):
            raise found
        elif isinstance(found, RemoteError):
            entries.append(Unusable(path, parts, found.message, is_link, file_name=name))
        elif found.type is Type.SPECIAL:
            entries.append(Unusable(path, parts, SPECIAL, harmless=True))
        elif is_link and found.type is Type.DIRECTORY:
            entries.append(Unusable(path, parts, _LINK, harmless=True))
        else:
            entries.append(entry_of(path, parts, found))
    return entries


def _name_of(listed: Listed, encoding: str) -> tuple[str, Message | None]:
    if listed.type is Type.UNREADABLE:
        flaw = Message("This line of the server's listing is in no known layout.")
        return shown(listed.name, encoding), flaw
    try:
        name = listed.name.decode(encoding)
    except UnicodeDecodeError:
        flaw = Message(
            "This name is not %(encoding)s. Set the source's option encoding to the one that "
            "the server uses for names, such as gbk.",
            encoding=encoding,
        )
        return shown(listed.name, encoding), flaw
    return (name, None) if is_safe(name) else (shown(listed.name, encoding), _UNSAFE)


def walk(
    directory: Entry,
    entries: Callable[[Entry], list[Entry | Unusable]],
    above: tuple[tuple[bytes, str], ...] = (),
) -> Iterator[Entry | Unusable]:
    """`above` has each ancestor's identity, and the name by which the walk left it."""
    # The whole walk ends: a loop that the server does not show as one may branch at each level.
    if len(directory.parts) > DEEPEST or len(directory.path) > LONGEST_PATH:
        message = Message(
            "%(path)s is more than %(levels)s directories or %(limit)s characters deep. A link "
            "on the server may lead in a circle.",
            path=directory.path,
            levels=DEEPEST,
            limit=LONGEST_PATH,
        )
        raise RemoteError(message, at="path")
    try:
        found = entries(directory)
    except RemoteError as error:
        if isinstance(error, Transient) or not directory.parts or _is_of_the_source(error):
            raise
        yield Unusable(directory.path, directory.parts, error.message)
        return
    # The identity alone is not believed, since a server may give all directories the same.
    onward = {name for identity, name in above if identity and identity == directory.identity}
    if onward and any(entry.name in onward for entry in found):
        yield Unusable(directory.path, directory.parts, _LOOP, harmless=True)
        return
    if directory.parts:
        yield directory
    below = []
    for entry in found:
        if isinstance(entry, Entry) and entry.is_directory:
            below.append(entry)
        else:
            yield entry
    for entry in below:
        yield from walk(entry, entries, (*above, (directory.identity, entry.name)))


def _is_of_the_source(error: RemoteError) -> bool:
    """Such as a refused login, which would be the same for every other directory."""
    return error.problems[0].place != ("path",)
