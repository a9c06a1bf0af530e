-- A partitioned table has a partition for each day, and a default one for its loose rows: those of
-- days that have no partition yet. So any writer can add any day, and partitions.py tidies up.

-- No member may enter it. Rows are reached through the table, and under the table's privileges.
CREATE SCHEMA IF NOT EXISTS headrace_partitions;
CREATE SEQUENCE IF NOT EXISTS headrace.partition_number;

-- NULL for a table that is not partitioned.
CREATE OR REPLACE FUNCTION headrace.day_column(target regclass) RETURNS name
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT attname FROM pg_partitioned_table
    JOIN pg_attribute ON attrelid = partrelid AND attnum = partattrs[0]
    WHERE partrelid = target AND partstrat = 'l' AND atttypid = 'date'::regtype
$$;

-- The default partition has no day.
CREATE OR REPLACE FUNCTION headrace.partitions_of(target regclass)
RETURNS TABLE (day date, part regclass)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT substring(pg_get_expr(relpartbound, oid) FROM '''(.*)''')::date, oid
    FROM pg_inherits JOIN pg_class ON oid = inhrelid WHERE inhparent = target
$$;

CREATE OR REPLACE FUNCTION headrace.loose_rows(target regclass) RETURNS regclass
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT nullif(partdefid, 0) FROM pg_partitioned_table WHERE partrelid = target
$$;

-- Every day of the table. One whose rows are loose has no part.
CREATE OR REPLACE FUNCTION headrace.days_of(target regclass) RETURNS TABLE (day date, part regclass)
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    RETURN QUERY SELECT * FROM headrace.partitions_of(target) AS one WHERE one.day IS NOT NULL;
    RETURN QUERY EXECUTE format(
        'SELECT DISTINCT %I, NULL::regclass FROM %s',
        headrace.day_column(target), headrace.loose_rows(target)
    );
END $$;

-- An overwrite locks every old and new partition with its indexes, and should fill only about
-- half of the server's lock table. Further days stay loose.
CREATE OR REPLACE FUNCTION headrace.partition_limit(target regclass) RETURNS integer
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT current_setting('max_locks_per_transaction')::bigint
        * current_setting('max_connections')::bigint / (20 + 8 * count(*))
    FROM pg_index WHERE indrelid = target
$$;

CREATE OR REPLACE FUNCTION headrace.partition_room(target regclass) RETURNS integer
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT greatest(0, headrace.partition_limit(target) - count(*) + 1)
    FROM pg_inherits WHERE inhparent = target
$$;

CREATE OR REPLACE FUNCTION headrace.partition_name(target regclass, day date) RETURNS text
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    -- The number comes first, because a name that is too long loses its end.
    SELECT format(
        'p%s_%s_%s', nextval('headrace.partition_number'),
        coalesce(to_char(day, 'YYYYMMDD'), 'loose'), left(relname, 12)
    ) FROM pg_class WHERE oid = target
$$;

-- Where spread() puts its copy.
CREATE OR REPLACE FUNCTION headrace.spread_of(model regclass, OUT home text, OUT twin text)
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT home, format('%I.%I', home, relname)
    FROM pg_class, headrace.private_schema('shadow', 'days_' || oid) AS home WHERE oid = model
$$;

-- An indexed twin of `model` with the rows of `source`, and partitions for their latest `room` days.
-- Without a column, it is not partitioned.
CREATE OR REPLACE FUNCTION headrace.spread(
    source regclass, model regclass, day_column name, room integer
) RETURNS regclass LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place record := headrace.spread_of(model);
    days date[];
    day date;
BEGIN
    EXECUTE format(
        'CREATE SCHEMA %I; '
        'CREATE TABLE %s (LIKE %s INCLUDING ALL EXCLUDING INDEXES EXCLUDING STATISTICS) %s',
        place.home, place.twin, model, 'PARTITION BY LIST (' || quote_ident(day_column) || ')'
    );
    IF day_column IS NOT NULL THEN
        EXECUTE format(
            'SELECT ARRAY(SELECT DISTINCT %I FROM %s WHERE isfinite(%1$I) ORDER BY 1 DESC LIMIT %3$s)',
            day_column, source, room
        ) INTO days;
        FOREACH day IN ARRAY days LOOP
            -- The constraint spares a scan when the partition is attached to the real table.
            EXECUTE format(
                'CREATE TABLE %I.%I PARTITION OF %s (CONSTRAINT headrace_day CHECK (%I = %L)) '
                'FOR VALUES IN (%5$L)',
                place.home, headrace.partition_name(model, day), place.twin, day_column, day
            );
        END LOOP;
        EXECUTE format(
            'CREATE TABLE %I.%I PARTITION OF %s DEFAULT',
            place.home, headrace.partition_name(model, NULL), place.twin
        );
    END IF;
    PERFORM headrace.copy_rows(source, place.twin::regclass);
    PERFORM headrace.copy_indexes(model, place.twin::regclass);
    EXECUTE format('ANALYZE %s', place.twin);
    RETURN place.twin;
END $$;

CREATE OR REPLACE FUNCTION headrace.house(part regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM pg_constraint WHERE conrelid = part AND conname = 'headrace_day') THEN
        EXECUTE format('ALTER TABLE %s DROP CONSTRAINT headrace_day', part);
    END IF;
    EXECUTE format('ALTER TABLE %s SET SCHEMA headrace_partitions', part);
END $$;

-- Without a day, it becomes the default partition.
CREATE OR REPLACE FUNCTION headrace.attach(target regclass, part regclass, day date) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    EXECUTE format(
        'ALTER TABLE %s ATTACH PARTITION %s %s',
        target, part, coalesce('FOR VALUES IN (' || quote_literal(day) || ')', 'DEFAULT')
    );
    PERFORM headrace.house(part);
END $$;

-- The next three are for the owner, who holds the table's exclusive lock.

CREATE OR REPLACE FUNCTION headrace.repartition(target regclass, day_column name) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home text := (headrace.spread_of(target)).home;
BEGIN
    PERFORM headrace.take_place(
        headrace.spread(target, target, day_column, headrace.partition_limit(target)), target
    );
    EXECUTE format('DROP SCHEMA %I', home);
END $$;

-- Put the partitions that spread() made of the loose rows in place of the default partition.
CREATE OR REPLACE FUNCTION headrace.adopt_spread(target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    place record := headrace.spread_of(target);
    one record;
BEGIN
    EXECUTE format('DROP TABLE %s', headrace.loose_rows(target));
    -- The new default comes last, or it would be scanned for each of the others.
    FOR one IN SELECT * FROM headrace.partitions_of(place.twin::regclass) ORDER BY day NULLS LAST LOOP
        EXECUTE format('ALTER TABLE %s DETACH PARTITION %s', place.twin, one.part);
        PERFORM headrace.attach(target, one.part, one.day);
    END LOOP;
    EXECUTE format('DROP TABLE %s; DROP SCHEMA %I', place.twin, place.home);
END $$;

CREATE OR REPLACE FUNCTION headrace.drop_days(target regclass, days date[]) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    one record;
BEGIN
    FOR one IN SELECT part FROM headrace.partitions_of(target) WHERE day = ANY (days) LOOP
        EXECUTE format('DROP TABLE %s', one.part);
    END LOOP;
    EXECUTE format(
        'DELETE FROM %s WHERE %I = ANY ($1)', headrace.loose_rows(target), headrace.day_column(target)
    ) USING days;
END $$;

-- The rest replaces one day, as swaps.sql replaces all.

CREATE OR REPLACE FUNCTION headrace.require_day_column(target regclass) RETURNS name
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF headrace.day_column(target) IS NULL THEN
        RAISE 'table % is not partitioned', target;
    END IF;
    RETURN headrace.day_column(target);
END $$;

-- The transaction's shadow or scratch table takes only this day, which is also the default.
CREATE OR REPLACE FUNCTION headrace.confine(schema_name text, table_name text, day date)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := headrace.permitted(schema_name, table_name, 'SELECT');
BEGIN
    EXECUTE format(
        'ALTER TABLE %s ALTER %I SET DEFAULT %L, ADD CONSTRAINT headrace_day CHECK (%2$I = %3$L)',
        coalesce(
            to_regclass(format('%I.%I', headrace.private_schema('scratch', schema_name), table_name)),
            headrace.shadow_of(schema_name, table_name)
        ),
        headrace.require_day_column(target), day
    );
END $$;

CREATE OR REPLACE FUNCTION headrace.prepare_swap_day(schema_name text, table_name text, day date)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := headrace.replaceable(schema_name, table_name);
    shadow regclass := headrace.shadow_of(schema_name, table_name);
BEGIN
    PERFORM headrace.copy_indexes(target, shadow);
    EXECUTE format('ANALYZE %s', shadow);
    RETURN headrace.stands_alone(target) AND (
        headrace.partition_room(target) > 0
        OR day IN (SELECT one.day FROM headrace.partitions_of(target) AS one WHERE one.day IS NOT NULL)
    );
END $$;

CREATE OR REPLACE FUNCTION headrace.swap_day(schema_name text, table_name text, day date)
RETURNS boolean LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '100ms' AS $$
DECLARE
    target regclass := headrace.replaceable(schema_name, table_name);
    shadow regclass := headrace.shadow_of(schema_name, table_name);
    new_name text := headrace.partition_name(target, day);
    one record;
BEGIN
    EXECUTE format('LOCK TABLE %s', target);
    PERFORM headrace.drop_days(target, ARRAY[day]);
    -- Its indexes bear the names of the table's, which the other partitions' would too.
    FOR one IN
        SELECT indexrelid::regclass AS index, row_number() OVER (ORDER BY indexrelid) AS number
        FROM pg_index WHERE indrelid = shadow
    LOOP
        EXECUTE format('ALTER INDEX %s RENAME TO %I', one.index, 'i' || one.number || new_name);
    END LOOP;
    EXECUTE format(
        'REVOKE ALL ON %s FROM %I; ALTER TABLE %1$s ALTER %3$I DROP DEFAULT; '
        'ALTER TABLE %1$s RENAME TO %4$I',
        shadow, session_user, headrace.require_day_column(target), new_name
    );
    PERFORM headrace.attach(target, shadow, day);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

CREATE OR REPLACE FUNCTION headrace.refill_day(schema_name text, table_name text, day date)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := headrace.replaceable(schema_name, table_name);
BEGIN
    EXECUTE format('DELETE FROM %s WHERE %I = %L', target, headrace.require_day_column(target), day);
    PERFORM headrace.pour(headrace.shadow_of(schema_name, table_name), target);
END $$;
