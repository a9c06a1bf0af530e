-- One statement a line. Each must be accepted, and must run on the tables of conftest.py.
select distinct on (customer) customer, amount from stg.orders order by customer, amount desc nulls last
select all o.* from stg.orders as o limit all offset 1 rows
select id from stg.orders order by id using > fetch first (1 + 1) rows with ties
select id from stg.orders order by id offset (1) rows fetch next (2) rows only
select from stg.orders
select stg.orders.id, STG."orders".amount, stg.orders.* from Stg . Orders
select id "day", id value, id name, id as from, id as select, id as into, o.id as table from stg.orders o
select id qualify, id pivot, id asof, id minus, id semi, id rlike, id xor, id div from stg.orders
select sum(amount) as 金额（元）, 1 as "a""b" from stg.orders
table stg.orders
values (1, 'a'), (2, 'b') order by 1 limit 1
(select 1) union all (select 2) intersect select 2 except all (select id from stg.orders)
select * from (values (1, 'a')) as v (n, s), (select 1) one (k)
select * from only stg.orders o, only (stg.customers) c
select * from stg.orders * o
select * from stg.orders o (a, b) tablesample bernoulli (50) repeatable (1)
select * from stg.orders tablesample system (100)
select * from stg.orders join stg.customers using (id) as j, stg.customers c2
select * from (stg.orders o left outer join stg.customers c on c.id = o.id) cross join stg.customers d
select * from ((stg.orders o natural full join stg.customers c)) j, ((select 1)) s
select * from stg.orders a join (stg.orders b join stg.orders c on b.id = c.id) on a.id = b.id, stg.orders d
select * from stg.orders a join stg.orders b join stg.orders c on b.id = c.id on left(a.customer, 1) = right(b.customer, 1)
select * from stg.orders o, lateral (select o.id) l, lateral unnest(o.tags) with ordinality t (tag, n)
select * from stg.orders o left join lateral jsonb_each_text(o.details) e on true
select * from rows from (generate_series(1, 2), unnest(array['a'])) with ordinality as t (a, b, n)
select * from jsonb_to_recordset('[{"a": 1}]') as r (a numeric(10, 2), b varchar(5))
select * from json_to_record('{"a": 1}') as (a int)
select * from pg_catalog.generate_series(1, 3) g (n), current_date
select * from stg.orders where customer is distinct from 'a' and id is not distinct from id
select extract(year from placed), extract(epoch from now() - placed), extract('dow' from placed) from stg.orders
select substring(customer from 1 for 2), substring(customer similar 'a' escape '#'), substring(customer for 2) from stg.orders
select trim(both 'x' from customer), trim(leading from customer), trim(from customer), overlay(customer placing 'x' from 1 for 1), position('a' in customer) from stg.orders
select normalize(customer, nfkc), customer is nfc normalized, customer collate "C" from stg.orders
select cast(amount as numeric(10, 2)), amount::decimal(8), amount::double precision, customer::character varying(3), placed::timestamp(0) with time zone, '1'::bit varying(3), amount::float(8) from stg.orders
select date '2026-01-01', timestamp(3) '2026-01-01', time with time zone '01:00+08', interval '1' day, interval '1 2:03:04.5' day to second(1), interval(2) '1 s', varchar(3) 'abc'
select current_date, current_timestamp(0), localtimestamp, localtime(1), now() at time zone 'UTC', now() at time zone ('U' || 'TC')
select (date '2026-01-01', date '2026-02-01') overlaps (date '2026-01-15', interval '1 day')
select id between symmetric (3) and (1), id not between 1 and 2, id not in (1, 2), id isnull, id notnull, (id > 1) is not unknown from stg.orders
select customer like ('a%') escape ('!'), customer not ilike all (array['a']), customer similar to ('a|b'), customer ~* 'a', customer !~ 'b', customer ^@ 'a', customer ~~ 'a' from stg.orders
select |/ 4.0, ||/ 8.0, @ -1, 2 ^ 3, 5 % 2, 5 # 3, ~ 1, 1 << 2, 1 operator(pg_catalog.+) 2, 1e3, .5, 5.
select details -> 'a' ->> 0, details #> '{a}', details #>> '{a}', details @> '{}', details ? 'a', details ?| array['a'], details ?& array['a'], details - 'a', details #- '{a}', details @? '$.a', details @@ '$.a > 1', details['a'] from stg.orders
select tags[1], tags[1:2], tags[:1], tags[2:], tags && '{a}', 'a' = any (tags), 'a' <> all (tags), 'a' = some (tags), array[[1], [2]], array[]::int[], array(select 1), '{1}'::int array from stg.orders
select row(1, 2), (1, 2) < (2, 3), (o).id, (o.*)::text, (jsonb_each(details)).* from stg.orders o
select case when (id > 1) then (1) else (2) end, case (id) when (1) then 'a' end, not (id = 1), exists (select 1) from stg.orders
select coalesce(null, 1), nullif(1, 2), greatest(1, 2), least(1, 2), num_nulls(1)
select 'a''b', E'a\'b', $$a;'b$$, $x$ $$ $x$, U&'\0061', U&'!0061' uescape '!', B'10', X'1f', N'a' /* a /* nested ; */ comment */
select count(*) filter (where id > 1), count(distinct (customer)), string_agg(customer, ',' order by id), array_agg(distinct id order by id desc) from stg.orders
select percentile_cont(0.5) within group (order by amount), mode() within group (order by customer), rank(1) within group (order by id) from stg.orders
select grouping(customer), sum(amount) from stg.orders group by distinct grouping sets ((customer), ()), rollup (id), cube (placed) having (count(*) > 0)
select sum(amount) over (partition by (customer) order by (id) rows between (1) preceding and current row exclude ties), lag(id) over w, rank() over (v) from stg.orders window w as (order by id), v as (w)
select sum(id) over (order by id groups (1) preceding), sum(id) over (order by id range (1) preceding), sum(id) over (rows (1) preceding) from stg.orders
select make_interval(days => 1, hours := 2), concat_ws(',', variadic array['a']), format('%s', 1), pg_catalog.lower('A'), "lower"('A')
select to_char(placed, 'YYYY"Q"Q'), date_trunc('week', placed), date_bin('1 h', placed, '2026-01-01'), age(placed), date(placed), to_date('2026', 'YYYY') from stg.orders
select regexp_replace('a', 'a', 'b', 1, 1, 'i'), regexp_matches('a', '(a)'), split_part('a,b', ',', -1), md5('a'), encode(sha256('a'), 'hex'), translate('a', 'a', 'b')
select jsonb_build_object('a', 1), json_object('{a,1}'), jsonb_path_query('[1]', '$[*]'), to_jsonb(o), json_object('{a}', '{1}') from stg.orders o
select to_tsvector('simple', 'a') @@ to_tsquery('simple', 'a'), int4range(1, 3) -|- int4range(3, 4), inet '10.0.0.1' << inet '10.0.0.0/8', point(0, 0) <-> point(1, 1)
select id from stg.orders for update of orders skip locked
select o.id from stg.orders o, stg.customers c (k) for no key update of o, c nowait
with a as (select 1 n), b (m) as materialized (select n from a), c as not materialized (table b) select * from a, b join c on true
with recursive t (n) as (values (1) union all select n + 1 from t where n < 3) search depth first by n set o cycle n set looped using path, u as (select * from t) select * from u
with recursive early as (select * from late), late as (select 1) select * from early
with orders as (select * from stg.orders) select * from (with inner_one as (table orders) select * from inner_one, orders o2 limit 0) s (a)
with update as (select 1 as delete), values as (select 2 as insert) select delete, insert from update, values
with gone as (delete from stg.orders where id < 0 returning *) insert into dws.sales select placed::date, amount from gone
with changed as (update stg.orders set amount = 1 where id < 0 returning id, amount) select count(*) from changed
insert into dws.sales (day, total) values ('2030-01-01', default), ('2030-01-02', 1) returning day, total
insert into dws.sales as s (day) overriding system value (select date '2030-01-01') on conflict (day) where day > '2000-01-01' do update set total = excluded.total + s.total, day = s.day where s.total > 0
insert into dws.sales (with d as (select date '2030-01-03' as day) select day from d) on conflict do nothing
insert into dws.sales with d as (select date '2030-01-04') select * from d on conflict (day) do update set (total, day) = (1, excluded.day)
insert into dws.sales select placed::date, sum(amount) from stg.orders o join stg.customers c on c.id = o.id group by 1 on conflict (day) do nothing
insert into dws.sales select date '2030-01-05' from stg.customers limit 1 on conflict (day) do update set total = 1, day = excluded.day
insert into dws.sales table dws.sales on conflict do nothing
update only stg.orders as o set amount = default, tags[1] = 'a', (customer, placed) = (select c.name, now()) from stg.customers c, dws.sales s where c.id = o.id returning o.id, c.id
update stg.orders set (amount, customer) = row(1, 'a') where id in (select id from stg.customers)
delete from only stg.orders o using stg.customers c join dws.sales s on true, stg.customers d where c.id = o.id
merge into dws.sales s using (select placed::date as day, sum(amount) total from stg.orders group by 1) n on s.day = n.day when matched and n.total = 0 then delete when matched then update set total = n.total, day = n.day when not matched then insert (day, total) values (n.day, n.total)
with n as (select 1 id) merge into stg.customers c using n join stg.orders o using (id) on case when c.id = n.id then true end when matched then do nothing when not matched then insert values (n.id)
truncate dws.sales
truncate table only dws.sales, stg.customers * restart identity restrict
