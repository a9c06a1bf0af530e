"""The benchmark table: twelve columns of orders, with the same values in both engines."""

# Each column's name, its PostgreSQL type and value, and MySQL's where they differ. `i` is the row.
_CITIES = "'北京市朝阳区', '上海市浦东新区', '广州市天河区', '杭州市西湖区'"
_STATES = "'new', 'paid', 'shipped', 'done', 'cancelled'"
_NOTE = "concat(left({0}, 32), ' ', left({1}, 32), ', ', left({2}, 32))"
_SEEDS = ("i", "i + 1000000", "i + 2000000")
_COLUMNS = [
    ("id", "bigint", "i", None, None),
    ("customer_id", "integer not null", "i * 7919 % 100003", None, None),
    ("quantity", "integer", "case when i % 11 > 0 then i % 97 end", None, None),
    ("amount", "numeric(18,4) not null", "i * 104729 % 1000000007 * 0.0001", None, None),
    (
        "score",
        "double precision",
        "case when i % 13 > 0 then i * 31 % 100000 / 7::float8 end",
        None,
        "case when i % 13 > 0 then i * 31 % 100000 / 7e0 end",
    ),
    (
        "order_date",
        "date not null",
        "date '2020-01-01' + (i % 1826)::integer",
        None,
        "adddate('2020-01-01', i % 1826)",
    ),
    (
        "created_at",
        "timestamp(6) not null",
        "timestamp '2020-01-01' + (i * 97000000 + i * 7919 % 1000000) * interval '1 microsecond'",
        "datetime(6) not null",
        "timestampadd(microsecond, i * 97000000 + i * 7919 % 1000000, '2020-01-01 00:00:00')",
    ),
    ("is_paid", "boolean not null", "i % 3 > 0", None, None),
    (
        "status",
        "varchar(16) not null",
        f"(array[{_STATES}])[i % 5 + 1]",
        None,
        f"elt(i % 5 + 1, {_STATES})",
    ),
    (
        "city",
        "varchar(64) not null",
        f"concat((array[{_CITIES}])[i % 4 + 1], '建设路', i % 1000, '号')",
        None,
        f"concat(elt(i % 4 + 1, {_CITIES}), '建设路', i % 1000, '号')",
    ),
    (
        "note",
        "text not null",
        _NOTE.format(*(f"encode(sha256(({seed})::text::bytea), 'hex')" for seed in _SEEDS)),
        None,
        _NOTE.format(*(f"sha2({seed}, 256)" for seed in _SEEDS)),
    ),
    (
        "coupon",
        "varchar(32)",
        "case i % 4 when 0 then null when 1 then '' else concat('C', i % 5000) end",
        None,
        None,
    ),
]

TYPES = {name: spelled.removesuffix(" not null") for name, spelled, *_ in _COLUMNS}


def in_postgresql(table, rows):
    columns = ", ".join(f"{name} {spelled}" for name, spelled, *_ in _COLUMNS)
    values = ", ".join(value for _, _, value, *_ in _COLUMNS)
    return [
        f"create table {table} ({columns})",
        f"insert into {table} select {values} from generate_series(1::bigint, {rows}) i",
        f"alter table {table} add primary key (id)",
        f"vacuum (freeze, analyze) {table}",
    ]


def in_mysql(table, rows):
    columns = ", ".join(f"{name} {own or shared}" for name, shared, _, own, _ in _COLUMNS)
    values = ", ".join(own or shared for _, _, shared, _, own in _COLUMNS)
    counted = f"select 1 union all select i + 1 from counted where i < {rows}"
    return [
        f"create table {table} ({columns}, primary key (id))",
        f"set cte_max_recursion_depth = {rows}",
        f"insert into {table} with recursive counted (i) as ({counted}) "
        f"select {values} from counted",
        f"analyze table {table}",
    ]


def checksum(table):
    """A PostgreSQL query whose answer depends on every value and not on the rows' order."""
    return f"select count(*), sum(hashtextextended(t::text, 0)) from {table} t"
