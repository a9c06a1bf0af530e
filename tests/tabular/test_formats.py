from datetime import UTC, date, datetime, time, timedelta
from decimal import Decimal
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile

import openpyxl
import pyarrow as pa
import pytest
import xlwt

from headrace.core.errors import Refused
from headrace.transfer.tabular import opening, text
from tests.tabular.support import chunks, described, parquet, read, workbook

CELLS = [
    ("id", 1.0, "General", "1"),
    ("code", 123, "00000", "00123"),
    ("sum", 0.1 + 0.2, "0.00", "0.3"),
    ("third", 1 / 3, "0.00", "0.3333333333333333"),
    ("day", date(2026, 3, 1), "yyyy-mm-dd", "2026-03-01"),
    ("at", datetime.combine(date(2026, 3, 1), time(9, 30)), "m/d/yy h:mm", "2026-03-01 09:30:00"),
    ("clock", time(9, 30), "h:mm", "09:30:00"),
    ("spent", 1.5, "[h]:mm:ss", "36:00:00"),
    ("ok", True, "General", "true"),
    ("note", "张\t三\r\n\\", "General", "张\t三\r\n\\"),
]
ENCRYPTED = "EncryptedPackage".encode("utf-16-le")
TEXTS = {"a": "text", "b": "text"}


def xlsx(**settings):
    def fill(book):
        book.add_worksheet("Empty")
        sheet = book.add_worksheet("Orders")
        sheet.merge_range(0, 0, 0, 4, "March")
        for at, (name, value, shown, _) in enumerate(CELLS):
            sheet.write(2, at, name)
            sheet.write(4, at, value, book.add_format({"num_format": shown}))
        book.add_worksheet("其他").write_column(0, 0, ["a", "x"])

    return workbook(fill, **settings)


def xls():
    book, content = xlwt.Workbook(), BytesIO()
    sheet = book.add_sheet("Orders")
    sheet.write(0, 0, "March")
    for at, (name, value, shown, _) in enumerate(CELLS):
        sheet.write(2, at, name)
        sheet.write(4, at, value, xlwt.easyxf(num_format_str=shown))
    broken = book.add_sheet("Broken")
    broken.write(0, 0, "a")
    broken.row(1).set_cell_error(0, "#DIV/0!")
    book.save(content)
    return content.getvalue()


@pytest.mark.parametrize("make", [xlsx, lambda: xlsx(date_1904=True), xls])
def test_a_workbook_gives_its_values_whatever_it_is_called(make):
    found = described(make(), "misnamed.csv")

    assert found.rows == [[cell[3] for cell in CELLS]]
    assert (found.format, found.sheet, found.header_row, found.lines) == ("excel", "Orders", 3, [5])
    assert "Only the sheet Orders" in str(found.notes[-1])


def test_a_sheet_is_chosen_by_name():
    assert described(xlsx(), sheet="其他").rows == [["x"]]
    with pytest.raises(Refused, match="one of: Empty, Orders, 其他"):
        described(xlsx(), sheet="Sheet1")


def test_a_sheet_of_a_like_name_is_not_taken_and_a_wrong_one_is_pointed_out():
    content = workbook(lambda book: book.add_worksheet("11.1").write_column(0, 0, ["c", "x"]))

    with pytest.raises(Refused, match=r"no sheet 1\.11"):
        described(content, sheet="1.11")
    with pytest.raises(Refused, match=r"The sheet read is 11\.1"):
        read(content, TEXTS)


@pytest.mark.parametrize("number", [31, 57, 58])
def test_the_date_formats_built_into_chinese_excel_give_dates(number):
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write(0, 0, "a")
        sheet.write(1, 0, 46082, book.add_format({"num_format": number}))

    book, old = xlwt.Workbook(), BytesIO()
    sheet = book.add_sheet("a")
    sheet.write(0, 0, "a")
    sheet.write(1, 0, 46082, xlwt.easyxf(num_format_str="built in"))
    book._Workbook__styles._num_formats["built in"] = number
    styles = book._Workbook__styles
    for table in (styles._xf_id2x, styles._xf_val2x):
        table.update({(xf[0], number, *xf[2:]): table.pop(xf) for xf in list(table) if xf[1] > 164})
    book.save(old)

    assert described(workbook(fill)).rows == described(old.getvalue()).rows == [["2026-03-01"]]


def test_a_workbook_with_a_password_says_so():
    # In an .xls, a FILEPASS record follows the first one. This turns the next record into it.
    old = xls().replace(b"\xe1\x00\x02\x00\xb0\x04", b"\x2f\x00\x02\x00\x00\x00", 1)
    new = xls().replace("Workbook".encode("utf-16-le") + bytes(16), ENCRYPTED, 1)

    for content in (old, new):
        with pytest.raises(Refused, match="has a password"):
            described(content)


def test_a_decimal_comma_does_not_change_the_numbers_of_typed_cells():
    assert read(xlsx(), {"sum": "numeric"}, decimal_mark=",")[0] == [("0.3",)]
    assert read('{"a": 1.234}', {"a": "numeric"}, decimal_mark=",")[0] == [("1.234",)]


def test_an_error_cell_is_rejected_only_where_it_is_loaded():
    def fill(book):
        sheet = book.add_worksheet()
        sheet.write_row(0, 0, ["a", "b"])
        sheet.write(1, 0, "x")
        sheet.write_formula(1, 1, "=NA()", None, "#N/A")

    content = workbook(fill)

    assert "error #N/A" in read(content, TEXTS)[1][2]
    assert read(content, TEXTS, null_text="#N/A") == ([("x", None)], {})
    assert read(content, {"a": "text"}) == ([("x",)], {})
    assert "error #DIV/0!" in read(xls(), {"a": "text"}, sheet="Broken")[1][2]


def test_formulas_without_results_long_numbers_and_far_cells_are_rejected():
    book, content = openpyxl.Workbook(), BytesIO()
    for row in (["a"], ["=1+1"], [110101199003070000], [5], [1.234567890123457e17]):
        book.active.append(row)
    book.active["XFD1048576"] = 1
    book.save(content)

    rows, refused = read(content.getvalue(), {"a": "bigint"})

    assert rows == [("5",)]
    assert "dropped the last digits" in refused[5]
    assert "no saved result" in refused[2]
    assert "dropped the last digits" in refused[3]
    assert "16384 cells" in refused[1_048_576]


def test_a_row_that_repeats_one_long_text_is_refused():
    content = workbook(lambda book: book.add_worksheet().write_row(0, 0, ["x" * 30_000] * 600))

    with pytest.raises(Refused, match="line 1: This line is longer"):
        described(content)


def test_text_that_is_called_a_workbook_is_read_as_text():
    assert read("a\tb\n1\t2\n", TEXTS, "export.xls")[0] == [("1", "2")]
    with pytest.raises(Refused, match="not in the format excel"):
        read("a,b\n", TEXTS, format="xlsx")


def test_a_damaged_or_swollen_archive_is_refused(monkeypatch):
    def archive(name):
        content = BytesIO()
        with ZipFile(content, "w", ZIP_DEFLATED) as packed:
            packed.writestr(name, bytes(1_000_000))
        return content.getvalue()

    monkeypatch.setattr(text, "FREE_BYTES", 1000)
    for content, said in [
        (xlsx()[:2000], "damaged"),
        (xls()[:2000], "damaged"),
        (parquet(a=[1])[:-9], "damaged"),
        (archive("a.csv"), "Unpack it"),
        (archive("xl/workbook.xml"), "times its size"),
    ]:
        with pytest.raises(Refused, match=said):
            described(content)


def test_json_lines_keep_exact_numbers_and_nested_values():
    content = (
        '{"A": 0.1234567890123456789012, "b": {"x": [1.10, "张"]}}\n\n'
        '{"b": [], "a": 12345678901234567890}\n{"a": \n[1]\n{"a": null}\n{"b": "\\ud800"}\n'
    )

    rows, refused = read(content, {"a": "numeric", "b": "jsonb"}, "a.jsonl")

    assert rows == [
        ("0.1234567890123456789012", '{"x":[1.10,"张"]}'),
        ("12345678901234567890", "[]"),
        (None, None),
    ]
    assert list(refused) == [4, 5, 7]


def test_a_json_string_stays_one_in_a_json_column():
    rows, _ = read('{"a": "12", "b": "12"}\n{"a": "x"}', {"a": "jsonb", "b": "text"})

    assert rows == [('"12"', "12"), ('"x"', None)]


def test_a_key_that_no_line_has_is_reported():
    notes = []
    chunks('{"a": 1}\n', TEXTS, "a.jsonl", notes.append)

    assert list(map(str, notes)) == ["a.jsonl: No line has these keys, so they are NULL: b."]
    with pytest.raises(Refused, match="missing: a, b"):
        read('{"c": 1}\n', TEXTS, "a.jsonl")
    with pytest.raises(Refused, match="one JSON document"):
        read('[{"a": 1}]', TEXTS, "a.json")


def test_parquet_loads_into_the_types_it_declares(target):
    values = {
        "id": 2**63 - 1,
        "sum": Decimal("12345678901234567890.12"),
        "score": 0.1 + 0.2,
        "ok": True,
        "note": "张\t三\n\\N",
        "day": date(2026, 3, 1),
        "at": datetime(2026, 3, 1, 1, 30, 0, 5, UTC),
        "clock": time(9, 30),
        "spent": timedelta(hours=-36, microseconds=1),
        "raw": b"\0\xff\\",
        "tags": {"a": [1, 2]},
    }
    content = parquet(**{name: [value, None] for name, value in values.items()})
    found = described(content, "a.parquet")
    types = {field.name: field.warehouse_type for field in found.fields}
    pairs = target.create_like(found).pairs(found.shape().fields)

    target.load(pairs, chunks(content, types))

    assert target.rows() == [tuple(values.values()), (None,) * len(values)]
    assert read(content, {"OK": "text", "id": "text"})[0][0] == ("true", str(2**63 - 1))


def test_nanoseconds_are_not_rounded_away():
    content = parquet(at=pa.array([1000, 1001], pa.timestamp("ns")))

    rows, refused = read(content, {"at": "timestamp without time zone"})

    assert rows == [("1970-01-01 00:00:00.000001000",)]
    assert "rounded" in refused[2]


def test_the_last_day_as_hive_writes_it_does_not_wrap_round():
    content = parquet(int96=True, at=[datetime.combine(date.max, time())])

    assert described(content).rows == [["9999-12-31 00:00:00.000000"]]


def test_parquet_without_its_extra_says_how_to_install_it(monkeypatch):
    monkeypatch.setattr(opening, "find_spec", lambda name: None)

    with pytest.raises(Refused, match=r"headrace\[parquet\]"):
        described(parquet(a=[1]))
