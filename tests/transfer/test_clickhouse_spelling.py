from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.transfer.connectors.clickhouse.spelling import literal, quote
from headrace.transfer.connectors.clickhouse.types import Type

AWKWARD = st.text("a0N长 ,()='`\\\0\n", min_size=1, max_size=8)


@settings(max_examples=50)
@given(st.lists(AWKWARD, min_size=1, max_size=3, unique=True))
def test_labels_and_names_never_change_how_a_type_is_read(texts):
    labels = {text: number for number, text in enumerate(texts, -1)}
    enum = ", ".join(f"{literal(text)} = {number}" for text, number in labels.items())
    members = ", ".join(f"{quote(text)} Nullable(Enum8({enum}))" for text in texts)

    found = Type.parse(f"Tuple({members})").members

    assert [(name, one.nullable, one.labels) for name, one in found] == [
        (text, True, labels) for text in texts
    ]
