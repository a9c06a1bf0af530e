-- Replacing all of a table's rows: fill a shadow, prepare it, and put it in the table's place.

CREATE OR REPLACE FUNCTION headrace.replaceable(schema_name text, table_name text) RETURNS regclass
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    -- Without this lock, another writer's rows would go down with the old table.
    PERFORM headrace.lock_name(schema_name, table_name);
    RETURN headrace.permitted(schema_name, table_name, 'INSERT', 'TRUNCATE');
END $$;

CREATE OR REPLACE FUNCTION headrace.shadow_of(schema_name text, table_name text) RETURNS regclass
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT format('%I.%I', headrace.private_schema('shadow', schema_name), table_name)::regclass
$$;

CREATE OR REPLACE FUNCTION headrace.shadow(schema_name text, table_name text) RETURNS text
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home text := headrace.private_schema('shadow', schema_name);
BEGIN
    PERFORM headrace.make_twin(headrace.replaceable(schema_name, table_name), home, table_name);
    RETURN home;
END $$;

-- Whether dropping the table would lose nothing that swap() does not carry over. Only a database
-- administrator can attach the rest: a view, trigger, foreign key, sequence, policy or setting.
CREATE OR REPLACE FUNCTION headrace.stands_alone(target regclass) RETURNS boolean
LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    SELECT (relkind = 'r' OR headrace.day_column(target) IS NOT NULL)
        AND relpersistence = 'p' AND reltablespace = 0 AND reloptions IS NULL
        AND relreplident = 'd' AND NOT (relrowsecurity OR relispartition)
        AND NOT EXISTS (SELECT FROM pg_attribute WHERE attrelid = target AND attacl IS NOT NULL)
        AND NOT EXISTS (
            SELECT FROM pg_depend
            WHERE refclassid = 'pg_class'::regclass AND refobjid = target
                AND classid::regclass::text NOT IN ('pg_type', 'pg_attrdef', 'pg_constraint')
                AND NOT (classid = 'pg_class'::regclass AND EXISTS (
                    SELECT FROM pg_class AS part WHERE part.oid = objid
                        AND (part.relkind IN ('i', 'I', 't') OR part.relispartition OR objid = target)
                ))
        )
        AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = target)
    FROM pg_class WHERE oid = target
$$;

-- The slow part, which blocks no reader. Returns whether the table can be swapped.
CREATE OR REPLACE FUNCTION headrace.prepare_swap(schema_name text, table_name text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := headrace.replaceable(schema_name, table_name);
    shadow regclass := headrace.shadow_of(schema_name, table_name);
BEGIN
    IF headrace.day_column(target) IS NULL THEN
        PERFORM headrace.copy_indexes(target, shadow);
        EXECUTE format('ANALYZE %s', shadow);
    ELSE
        PERFORM headrace.spread(
            shadow, target, headrace.day_column(target), headrace.partition_limit(target)
        );
    END IF;
    RETURN headrace.stands_alone(target);
END $$;

-- Drop the table, and give the twin its place, privileges and comment.
CREATE OR REPLACE FUNCTION headrace.take_place(twin regclass, target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    home regnamespace := (SELECT relnamespace FROM pg_class WHERE oid = target);
    granted record;
BEGIN
    FOR granted IN
        SELECT string_agg(privilege_type, ', ') AS privileges,
            CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END AS grantee,
            CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END AS passing_on
        FROM pg_class, aclexplode(relacl) AS acl WHERE oid = target AND acl.grantee <> relowner
        GROUP BY acl.grantee, is_grantable
    LOOP
        EXECUTE format(
            'GRANT %s ON %s TO %s %s',
            granted.privileges, twin, granted.grantee, granted.passing_on
        );
    END LOOP;
    EXECUTE format(
        'COMMENT ON TABLE %s IS %L; DROP TABLE %s; ALTER TABLE %1$s SET SCHEMA %4$s',
        twin, obj_description(target, 'pg_class'), target, home
    );
    PERFORM headrace.house(part) FROM headrace.partitions_of(twin);
END $$;

-- Readers queue behind a request for an exclusive lock, so it is soon withdrawn and made again.
CREATE OR REPLACE FUNCTION headrace.swap(schema_name text, table_name text) RETURNS boolean
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp
SET lock_timeout = '100ms' AS $$
DECLARE
    target regclass := headrace.replaceable(schema_name, table_name);
    shadow regclass := headrace.shadow_of(schema_name, table_name);
BEGIN
    EXECUTE format('LOCK TABLE %s', target);
    IF headrace.day_column(target) IS NOT NULL THEN
        shadow := (headrace.spread_of(target)).twin;
    END IF;
    IF (
        SELECT count(*) FILTER (WHERE indrelid = target) <> count(*) FILTER (WHERE indrelid = shadow)
        FROM pg_index WHERE indrelid IN (target, shadow) AND indisvalid
    ) THEN
        RAISE 'the indexes of % changed during the load', target;
    END IF;
    EXECUTE format('REVOKE ALL ON %s FROM %I', shadow, session_user);
    PERFORM headrace.take_place(shadow, target);
    RETURN true;
EXCEPTION WHEN lock_not_available THEN
    RETURN false;
END $$;

-- Add the shadow's rows to the table, and drop the shadow.
CREATE OR REPLACE FUNCTION headrace.pour(shadow regclass, target regclass) RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    owned record;
BEGIN
    PERFORM headrace.copy_rows(shadow, target);
    FOR owned IN
        SELECT original.numbers AS original, drawn.numbers AS drawn
        FROM headrace.sequences_of(target) AS original
        JOIN headrace.sequences_of(shadow) AS drawn USING (column_name)
    LOOP
        EXECUTE format('SELECT setval(%L, last_value, is_called) FROM %s', owned.original, owned.drawn);
    END LOOP;
    EXECUTE format('DROP TABLE %s', shadow);
    PERFORM headrace.analyze_written(target);
END $$;

-- Slower than a swap, but it keeps the table itself and waits for no reader.
CREATE OR REPLACE FUNCTION headrace.refill(schema_name text, table_name text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    target regclass := headrace.replaceable(schema_name, table_name);
BEGIN
    EXECUTE format('DELETE FROM %s', target);
    PERFORM headrace.pour(headrace.shadow_of(schema_name, table_name), target);
END $$;
