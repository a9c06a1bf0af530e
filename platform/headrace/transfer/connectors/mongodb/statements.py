"""Running an export's statements, as `bind_statements` spells them."""

import json
import re
from dataclasses import dataclass
from functools import partial
from zoneinfo import ZoneInfo

from headrace.core.errors import Refused
from headrace.core.messages import Message
from headrace.transfer.connectors.mongodb.link import Link
from headrace.transfer.connectors.mongodb.queries import extended
from headrace.transfer.connectors.mongodb.values import Document

_SPELLED = re.compile(r'db\.getCollection\(("(?:[^"\\]|\\.)*")\)\.(\w+)\((.*)\)', re.DOTALL)


@dataclass(frozen=True)
class Statement:
    collection: str
    method: str
    documents: list[Document]

    @classmethod
    def read(cls, text: str, time_zone: str) -> "Statement":
        found = _SPELLED.fullmatch(text)
        assert found
        try:
            hook = partial(extended, zone=ZoneInfo(time_zone))
            documents = json.loads(f"[{found[3]}]", object_hook=hook)
            if not all(isinstance(one, dict) for one in documents):
                raise ValueError(found[3][:200])
        except ValueError as error:
            raise Refused(Message("This value cannot be read: %(value)s", value=error)) from None
        return cls(json.loads(found[1]), found[2], documents)

    def run(self, link: Link) -> int:
        """Gives the number of documents that it changed."""
        with link.session() as session:
            collection, first = link.database[self.collection], self.documents[0]
            if self.method == "deleteMany":
                return collection.delete_many(first, session=session).deleted_count
            if self.method == "updateMany":
                change = self.documents[1]
                return collection.update_many(first, change, session=session).modified_count
            collection.insert_one(first, session=session)
            return 1
