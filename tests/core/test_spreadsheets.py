import csv
import io

from headrace.core.spreadsheets import csv_lines


def read(header, rows):
    text = b"".join(csv_lines(header, rows)).decode("utf-8-sig")
    return list(csv.reader(io.StringIO(text, newline="")))


def test_formulas_stay_text_and_numbers_stay_numbers():
    cells = ["=1+1", "@cmd", "-1+1", "+x", "-1.5", "-2e10", "张三"]
    assert read(["=h"], [cells]) == [
        ["'=h"],
        ["'=1+1", "'@cmd", "'-1+1", "'+x", "-1.5", "-2e10", "张三"],
    ]


def test_rows_survive_being_sent_in_chunks():
    rows = [[str(number), 'a,"b"\nc'] for number in range(20_000)]
    assert read(["n", "text"], rows)[1:] == rows
