import gzip
from contextlib import suppress

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from headrace.core.errors import Refused
from headrace.core.specs import parse
from headrace.transfer.tabular import FileOptions, column_name, delimited, text
from headrace.transfer.tabular.splitting import Splitter
from tests.tabular.support import chunks, described, read
from tests.transfer.support import values_of

COLUMNS = {"order_id": "bigint", "buyer": "text", "amount": "numeric(9,2)", "day": "date"}
HEADER = "order_id,buyer,amount,day\n"
BODY = "1,张三,1234.50,2026-03-01\n2,Ann Lee,,2026-03-13\n3,,0.25,\n"
CLEAN = HEADER + BODY
ROWS = [
    ("1", "张三", "1234.50", "2026-03-01"),
    ("2", "Ann Lee", None, "2026-03-13"),
    ("3", None, "0.25", None),
]
TEXTS = {"a": "text", "b": "text"}
SAVED_AS = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "bars": CLEAN.replace(",", "|"),
    "declared separator": "sep=^\n" + CLEAN.replace(",", "^"),
    "byte order mark": "\ufeff" + CLEAN,
    "CRLF": CLEAN.replace("\n", "\r\n"),
    "CR": CLEAN.replace("\n", "\r"),
    "no last line break": CLEAN[:-1],
    "header spelling": " Order ID ,BUYER,Ａmount,Day\n" + BODY,
    "camel case": "OrderId,Buyer,Amount,Day\n" + BODY,
    "title": "Orders\nExported,2026-03-14\n\n" + CLEAN,
    "title from Excel": "Orders,,,\n,,,\n" + CLEAN,
    "wide title": "Shop,North,Month,March\n" + CLEAN,
    "empty rows": "\n" + CLEAN.replace("\n", "\n\n,,,\n  \n"),
    "empty rows of full width": CLEAN + ",,,\n" + '"","", ,\n',
    "trailing separators": CLEAN.replace("\n", ",\n"),
    "trailing separators below": HEADER + BODY.replace("\n", ",,\n"),
    "spaces after separators": CLEAN.replace(",", ", "),
    "index column": "," + HEADER + "".join(f"0,{row}\n" for row in BODY.splitlines()),
    "other order": "\n".join(",".join(row.split(",")[::-1]) for row in CLEAN.splitlines()),
    "spellings": CLEAN.replace("1234.50", '"1,234.50"').replace("2026-03-01", "2026年3月1日"),
    "packed": gzip.compress(CLEAN.encode()),
}


@pytest.mark.parametrize("variant", SAVED_AS)
def test_a_file_as_people_save_it_reads_like_the_clean_one(variant):
    assert read(SAVED_AS[variant], COLUMNS) == (ROWS, {})


@pytest.mark.parametrize(
    ("content", "options", "said"),
    [
        (CLEAN.encode("gb18030"), {"encoding": "GBK"}, "line 2: This is not utf-8 text. Set enc"),
        (CLEAN.encode("utf-16"), {"encoding": "utf-16"}, "Set encoding"),
        (CLEAN.replace(",", "::"), {"separator": "::"}, "header_row, separator"),
        (CLEAN.replace(",", "，"), {"separator": "，"}, "header_row, separator"),
        (CLEAN + "Total: 3\n\n", {"footer_rows": 1}, "footer_rows"),
        (CLEAN.replace("0.25,", "0.25"), {"fill_short_rows": True}, "fill_short_rows"),
        (CLEAN.replace("Lee,", "Lee,N/A"), {"null_text": "N/A"}, "null_text"),
        (CLEAN.replace(",", ";").replace(".", ","), {"decimal_mark": ","}, "decimal_mark"),
        (CLEAN.replace("2026-03-01", "01/03/2026"), {"date_order": "dmy"}, "date_order"),
        (CLEAN.replace("2026-03-01", "46082"), {"excel_dates": True}, "excel_dates"),
        (CLEAN.replace("2026-03-01", "1/3/26"), {"date_format": "%d/%m/%y"}, "date_format"),
    ],
)
def test_what_cannot_be_known_names_the_setting_that_mends_it(content, options, said):
    try:
        messages = " ".join(read(content, COLUMNS)[1].values())
    except Refused as error:
        messages = str(error)
    rows, refused = read(content, COLUMNS, **options)

    assert said in messages
    assert ([(*row[:3], row[3] and row[3][:10]) for row in rows], refused) == (ROWS, {})


def test_an_empty_cell_is_null_and_empty_quotes_are_empty_text():
    assert read('a,b,c\n,"",1\n"",x,""\n', TEXTS | {"c": "integer"})[0] == [
        (None, "", "1"),
        ("", "x", None),
    ]


def test_quotes_within_a_plain_cell_are_characters():
    assert read('a,b\n1,x\n2,5" pipe\n3,y\n', TEXTS)[0][1:] == [("2", '5" pipe'), ("3", "y")]
    assert read('a,b\n1,"x\n2,y\n', TEXTS, quote="none")[0] == [("1", '"x'), ("2", "y")]


@pytest.mark.parametrize("end", ["\n", ",\n"])
def test_a_separator_in_a_value_does_not_shift_it_into_an_empty_last_cell(end):
    rows, refused = read(end.join(["a,b", "Ann,x", "Lee, Bo,", "Cy,", ""]), TEXTS)

    assert rows == [("Ann", "x"), ("Cy", None)]
    assert "needs quotes" in refused[3]


def test_a_file_that_is_marked_as_utf_8_is_not_read_as_something_else():
    with pytest.raises(Refused, match="not gb18030 text"):
        read("\ufeffid,a,b\n1,张三,x\n", TEXTS, encoding="gb18030")


def test_uneven_rows_are_rejected_by_their_line():
    rows, refused = read('a,b\n1,"x\ny"\n2,3,4\n5\n6,"Best" shop\n7,8\n', TEXTS)

    assert rows == [("1", "x\ny"), ("7", "8")]
    assert [(line, reason[:20]) for line, reason in refused.items()] == [
        (4, "The row has 3 cells "),
        (5, "The row has only 1 o"),
        (6, "A cell goes on after"),
    ]


@pytest.mark.parametrize(
    ("content", "said"),
    [
        ("", "a.csv: The file is empty"),
        ("\n \n", "a.csv: The file is empty"),
        ('a,b\n1,2\n3,"x\n4,5\n', "a.csv, line 3: A quote opens"),
        ('a,b\n3,"x\n4,"y"\n', "a.csv, line 2: A quote opens"),
        ("a,c\n1,2\n", "missing: b. The file has: a, c"),
        ("a,b\n1,2\n".encode("utf-16-le"), "Set encoding"),
        ("a,b\n1,张".encode()[:-1], "line 2: This is not utf-8"),
        (gzip.compress(b"a,b\n1,2\n")[:-6], "damaged or incomplete"),
        ("<html><table>", "web page"),
        ("," * 20_000 + "a\n", "more than 16384 cells"),
    ],
    ids=lambda value: repr(value)[:20],
)
def test_an_unreadable_file_is_refused_with_its_name_and_the_cause(content, said):
    with pytest.raises(Refused, match=said):
        read(content, TEXTS)


def test_endless_lines_quotes_and_packing_are_refused(monkeypatch):
    monkeypatch.setattr(text, "PIECE_BYTES", 1000)
    monkeypatch.setattr(text, "FREE_BYTES", 1000)
    for module in (text, delimited):
        monkeypatch.setattr(module, "MOST_ROW_BYTES", 5000)

    for content, said in [
        ("a,b\n" + "x" * 9000, "line 2: This line is longer"),
        ('a,b\n1,"' + "x\n" * 9000 + '"\n', "line 2: A quote opens"),
        (gzip.compress(b"a,b\n" + (b"1," + b"2" * 500 + b"\n") * 9000), "200 times its size"),
    ]:
        with pytest.raises(Refused, match=said):
            read(content, TEXTS)


def test_a_row_of_totals_is_pointed_out():
    content = "a,b\nx,1\n合计,1\n"

    assert "Line 3 looks like a row of totals" in str(described(content).notes[0])
    assert described(content, footer_rows=1).notes == ()
    assert "footer_rows" in read(content, {"a": "date"})[1][3]


def test_a_header_can_be_named_or_absent():
    assert read("x,y\na,b\n1,2\n", TEXTS, header_row=2)[0] == [("1", "2")]
    assert read("1,2\n", {"column_2": "text"}, header_row=0)[0] == [("2",)]
    assert read("a,b\n", TEXTS) == ([], {})
    with pytest.raises(Refused, match="Line 9 holds no header"):
        read("a,b\n", TEXTS, header_row=9)


def test_a_file_of_one_column_is_not_split_at_an_odd_value():
    assert read("a\nx;y\nz\nw\n", {"a": "text"})[0] == [("x;y",), ("z",), ("w",)]


def test_repeated_and_blank_names_are_told_apart():
    found = described("note,,Note,note_2,备注\n1,2,3,4,5\n")

    assert [field.name for field in found.fields] == [
        "note",
        "column_2",
        "Note_3",
        "note_2",
        "备注",
    ]
    assert "Column 3 is called Note_3" in str(found.notes[0])


def test_a_name_that_is_like_two_fields_matches_neither():
    with pytest.raises(Refused, match="missing: price"):
        read("Price ($),Price (€)\n1,2\n", {"price": "text"})


def test_a_description_proposes_types_and_says_what_is_in_doubt():
    found = described(
        "Report\n\nOrder ID;zip;sum;day;at;when;ok;card;due;none\n"
        "1;00123;1.5;20260301;2026/3/1 9:30;2026-03-01T01:00:00Z;是;110101199003070011;1/2/2026;\n"
        "2;10001;7;20260302;2026/3/2;2026-03-01T01:00:00+08:00;否;110101199003070012;3/2/2026;\n"
    )

    assert [field.warehouse_type for field in found.fields] == [
        *("bigint", "text", "numeric", "date", "timestamp without time zone"),
        *("timestamp with time zone", "boolean", "text", "date", "text"),
    ]
    assert (found.separator, found.header_row, found.lines, found.more) == (";", 3, [4, 5], False)
    assert found.rows[0][:2] == ["1", "00123"]
    assert "Line 3 is taken as the header" in str(found.notes[0])
    assert "Field due: In 1/2/2026" in str(found.notes[1])
    assert found.shape(["order_id"]).fields[0].name == column_name("Order ID") == "order_id"


@pytest.mark.parametrize(
    "options",
    [{"separator": '"'}, {"encoding": "rot13"}, {"date_format": "%d/%m"}, {"header_row": -1}],
)
def test_a_bad_option_is_refused_at_its_name(options):
    with pytest.raises(Refused) as refusal:
        parse(FileOptions, options)

    assert refusal.value.problems[0].place == tuple(options)


CELLS = st.none() | st.text('a张 ,;"\\\t\r\nN.', max_size=5)


@settings(max_examples=150, derandomize=True, deadline=None)
@given(
    st.lists(st.tuples(CELLS, CELLS), max_size=12),
    st.sampled_from([",", "\t", "||"]),
    st.sampled_from(["\n", "\r\n", "\r"]),
    st.integers(4, 60),
)
def test_any_rows_come_back_with_their_lines_wherever_pieces_end(rows, separator, end, size):
    def spelled(cell):
        plain = cell and not set(cell) & set(',"\t\r\n')
        return "" if cell is None else cell if plain else '"' + cell.replace('"', '""') + '"'

    content, lines = separator.join("abn") + end, []
    for row in rows:
        lines.append(len(content.encode().splitlines()) + 1)
        content += separator.join([*map(spelled, row), "1"]) + end
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(text, "PIECE_BYTES", size)
        patch.setattr(delimited, "HEAD_ROWS", 2)
        found = chunks(content, TEXTS, separator=separator, header_row=1)

    assert values_of(found) == rows
    assert [line for chunk in found for line in chunk.origin.lines] == lines


@settings(max_examples=300, derandomize=True, deadline=None)
@given(st.text('a ,,""\\\t\n\r', max_size=25))
def test_splitting_at_once_agrees_with_splitting_cell_by_cell(content):
    def outcome():
        with suppress(Refused):
            return read("a,b\n" + content, TEXTS, separator=",", header_row=1)

    at_once = outcome()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Splitter, "_at_once", lambda *_: None)
        assert outcome() == at_once
