import json

from headrace.core.messages import Message


def test_a_stored_message_is_translated_when_it_is_read():
    inner = Message("No table %(name)s.", name="100%(x)s")
    stored = json.dumps(Message("Node %(node)s: %(problem)s", node="a", problem=inner).to_json())
    chinese = {"Node %(node)s: %(problem)s": "节点 %(node)s：%(problem)s"}
    chinese["No table %(name)s."] = "没有表 %(name)s。"
    assert Message.from_json(json.loads(stored)).render(chinese.get) == "节点 a：没有表 100%(x)s。"


def test_characters_that_postgresql_cannot_store_are_spelled_out():
    assert Message.verbatim("a\0b\udc80").to_json()["values"] == {"text": r"a\0b\udc80"}
