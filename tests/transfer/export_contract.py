"""What every exporter must do, against its real server.

A kind joins with a subclass of `ExportContract`, in its own test file, whose fixture `store`
gives a `Store` on an empty database.
"""

from abc import ABC, abstractmethod

TEXTS = [
    "张三😀𠮷",
    "",
    " a ",
    "NULL",
    "\\N",
    "'\\N'",
    'it\'s "so" %s \\',
    "tab\tline\nreturn\r\f\v\b\x1a\\f",
    "长" * 20_000,
]
# The values that each type must bring back, as PostgreSQL reads them. NULL is added to each.
EXTREMES = {
    "smallint": ["-32768", "32767", "0"],
    "integer": ["-2147483648", "2147483647"],
    "bigint": ["-9223372036854775808", "9223372036854775807"],
    "numeric(30,10)": ["-99999999999999999999.9999999999", "0.0000000001", "0"],
    "real": ["3.4028233e38", "-1.1754944e-38", "0.1"],
    "double precision": ["1.7976931348623157e308", "-2.2250738585072014e-308", "0.1"],
    "boolean": ["true", "false"],
    "text": TEXTS,
    "varchar(4)": ["张三😀𠮷", ""],
    "bytea": ["\\x", "\\x" + bytes(range(256)).hex()],
    "date": ["1000-01-01", "9999-12-31", "2028-02-29"],
    "timestamp(6)": ["1000-01-01 00:00:00", "9999-12-31 23:59:59.999999"],
    "timestamptz(6)": [
        "1970-01-01 00:00:01+00",
        "2038-01-19 03:14:07.999999+00",
        "2026-11-01 01:30:00-04",
        "2026-11-01 01:30:00-05",
        "1988-07-01 12:00:00+09",
    ],
    "time(6)": ["00:00:00", "23:59:59.999999"],
    "interval": ["-838:59:59", "34 days 22:59:58.999999"],
    "uuid": ["ffffffff-ffff-4fff-bfff-ffffffffffff"],
    "jsonb": ['{"名": ["😀", 1.5, null, {"a\\\\b": "\\t\\""}], "n": 9223372036854775807}', "[]"],
}


class Store(ABC):
    """`extremes` has the types that it supports, each with values that it can hold."""

    url: str
    extremes = EXTREMES
    # A warehouse type, the type that the target is created for, and a value that does not fit.
    misfit = ("bigint", "integer", "2147483648")
    # What the node needs besides the usual.
    config = {}

    @abstractmethod
    def create(self, name, columns):
        """A target with a field for each {name: warehouse type}, and the key `id`."""

    def bring_back(self, exports, name, columns):
        """Put the target's rows into the empty table dws.back. By default, with an import."""
        config = {"type": "table_import", "table": name, "target": "dws.back"}
        assert exports.run(**config).counts[1] == 0


def literal(value):
    # A brace and a word would be taken for a layer.
    return "null" if value is None else f"convert_from('\\x{value.encode().hex()}', 'UTF8')"


class ExportContract:
    def prepare(self, store, exports, columns, rows, target=None):
        store.create("sales", target or columns)
        exports.prepare(store.url, columns, rows, key=["id"])

    def brought_back(self, store, exports, columns):
        exports.prepare(store.url, columns, name="back")
        store.bring_back(exports, "sales", columns)
        return exports.sql("select * from {dws}.back order by id")

    def test_every_type_comes_back_as_it_left(self, store, exports):
        kinds = dict(enumerate(store.extremes))
        columns = {"id": "integer"} | {f"c{n}": kind for n, kind in kinds.items()}
        rows = [
            f"({row}, "
            + ", ".join(
                f"{literal(dict(enumerate(values)).get(row))}::{kind}"
                for kind, values in store.extremes.items()
            )
            + ")"
            for row in range(max(map(len, store.extremes.values())) + 1)
        ]
        self.prepare(store, exports, columns, f"values {', '.join(rows)}")

        assert exports.run(**store.config).counts == (len(rows), 0)

        back = self.brought_back(store, exports, columns)
        assert back == exports.sql("select * from {dws}.sales order by id")

    def test_parallel_streams_bring_each_row_once_and_overwrite_doubles_none(self, store, exports):
        columns = {"id": "integer", "name": "text"}
        rows = "select n, repeat('x', 200) || n from generate_series(1, 6000) n"
        self.prepare(store, exports, columns, rows)

        first = exports.run(**store.config)
        exports.sql("update {dws}.sales set name = '新' where id % 2 = 0")
        second = exports.run(**store.config | {"mode": "overwrite"})

        assert first.counts == second.counts == (6000, 0)
        assert "Reading in 5 streams" in first.log
        assert "Rows read: 6000, written: 6000, rejected: 0" in first.log
        back = self.brought_back(store, exports, columns)
        assert back == exports.sql("select * from {dws}.sales order by id")

    def test_a_value_that_does_not_fit_is_rejected_and_a_failure_counts_what_arrived(
        self, store, exports
    ):
        wide, narrow, value = store.misfit
        columns = {"id": "integer", "v": wide}
        rows = f"values (1, null), (2, {literal(value)}::{wide}), (3, null), (4, null)"
        self.prepare(store, exports, columns, rows, target=columns | {"v": narrow})

        tolerant = exports.run(**store.config | {"max_bad_rows": 1, "filter": "id < 4"})
        strict = exports.run(**store.config | {"filter": "id in (2, 4)"})

        assert tolerant.counts == (2, 1)
        [(row, column, reason)] = tolerant.rejections
        assert (row["id"], column, bool(reason)) == ("2", "v", True)
        ids = [row[0] for row in self.brought_back(store, exports, columns)]
        assert ids in ([1, 3], [1, 3, 4])
        assert "limit of 0" in strict.error
        assert f"Rows that reached the target: {len(ids) - 2}." in strict.error
