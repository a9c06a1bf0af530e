import pytest

TABLES = """
headrace: 1
tables:
  - name: stg.orders
    columns:
      {id: integer, customer: text, amount: "numeric(10,2)", placed: timestamptz,
       tags: "text[]", details: jsonb}
    primary_key: [id]
  - {name: stg.customers, columns: {id: integer, name: text}}
  - {name: dws.sales, columns: {day: date, total: numeric}, primary_key: [day]}
"""


@pytest.fixture
def tables(apply_yaml, warehouse_sql):
    apply_yaml(TABLES)
    warehouse_sql("""
        insert into {stg}.orders values
          (1, 'ab', 10.50, '2026-03-01 08:00+08', '{a,b}', '{"a": [1]}'),
          (2, '', 20.25, '2026-03-01 09:00+08', null, null),
          (3, null, 5, '2026-03-02 09:00+08', null, null);
        insert into {stg}.customers values (1, 'ab')
    """)
