"""Run this module (`python -m tests.transfer.test_types`) to rewrite the manual's tables."""

import re
from types import SimpleNamespace

import pytest

from headrace.transfer.connectors import connector_classes, mysql_types
from headrace.transfer.pairing import by_name
from headrace.transfer.shapes import Field
from headrace.transfer.types import FAMILIES, Family, compatible
from tests.support import REPOSITORY

PAGE = REPOSITORY / "docs/types.md"
MYSQL_TYPES = (
    "tinyint;tinyint unsigned;smallint;year;smallint unsigned;mediumint;mediumint unsigned;int;"
    "int unsigned;bigint;bigint unsigned;decimal(18,4);float;double;bit(1);bit(8);bit(64);char(8);"
    "varchar(8);text;enum;set;binary;varbinary;blob;geometry;date;datetime(6);timestamp(6);time;"
    "json;uuid"
)


def field(spelled, name="v"):
    return Field(name, spelled, spelled)


def table(header, rows):
    return "".join(f"| {' | '.join(row)} |\n" for row in [header, ["---"] * len(header), *rows])


def code(names):
    return ", ".join(f"`{name}`" for name in names)


def mysql_table():
    homes = {}
    for spelled in MYSQL_TYPES.split(";"):
        homes.setdefault(mysql_types.warehouse_type(spelled), []).append(spelled)
    rows = [[code(types), code([home])] for home, types in homes.items()]
    return table(["MySQL, MariaDB", "Warehouse"], rows)


def families():
    members = {}
    for name, family in FAMILIES.items():
        members.setdefault(family, []).append(name)
    members[Family.ARRAY] = ["integer[]"]
    members[Family.OTHER] = [*members.pop(Family.OTHER), "xml", "int4range"]
    return members


def compatibility_table():
    members = families()

    def targets(family):
        source = field(members[family][0])
        return ", ".join(one for one, names in members.items() if compatible(source, names[-1]))

    rows = [[family, code(names), targets(family)] for family, names in members.items()]
    return table(["Family", "Types", "Loads into"], rows)


def export_table():
    kinds = [kind for kind in connector_classes() if kind.exporter_class]

    def targets(exporter, names):
        listed = exporter.listed_columns
        taken = [one.type for one in listed if exporter.accepts(field(names[0]), one)]
        return code(dict.fromkeys(taken)) or "none"

    # PostgreSQL lists none: its column would repeat the table of the warehouse's own types.
    kinds = [kind for kind in kinds if kind.exporter_class.listed_columns]
    rows = [
        [family, *(targets(kind.exporter_class, names) for kind in kinds)]
        for family, names in families().items()
    ]
    return table(["Family", *(kind.label for kind in kinds)], rows)


def current_page():
    page = PAGE.read_text()
    tables = {"mysql": mysql_table(), "compatibility": compatibility_table()}
    for name, made in (tables | {"exports": export_table()}).items():
        page, count = re.subn(rf"(?s)(?<=<!-- {name} -->\n).*(?=<!-- /{name})", made, page)
        assert count == 1
    return page


def test_the_manual_has_the_codes_tables():
    assert PAGE.read_text() == current_page(), __doc__


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("date", "integer", False),
        ("text", "bytea", False),
        ("bytea", "text", True),
        ("numeric(5,2)[]", "numeric(5,1)[]", False),
        ("numeric(5,2)[]", "numeric[]", True),
        ("text[]", "character varying(3)[]", False),
        ("integer", "integer[]", False),
        ("bit(3)", "bit(4)", False),
        ("time(6) with time zone", "time(0) with time zone", False),
    ],
)
def test_a_pair_is_compatible_only_if_nothing_can_be_lost_unseen(source, target, expected):
    assert compatible(field(source), target) is expected


def test_mapping_by_name_ignores_case_and_prefers_the_exact_name():
    fields = [field("integer", name) for name in ["ID", "id", "Total", "day"]]
    types = {"id": "bigint", "total": "numeric", "day": "date", "other": "text"}
    columns = [SimpleNamespace(name=name, type=spelled) for name, spelled in types.items()]

    assert by_name(fields, columns) == {"id": "id", "total": "Total"}


if __name__ == "__main__":
    PAGE.write_text(current_page())
