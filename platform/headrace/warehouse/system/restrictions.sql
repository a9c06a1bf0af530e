-- Everyone may call these by default, and SQL can call a function without naming it as one.
-- Only a superuser can take them away; for any other caller this does nothing.
CREATE OR REPLACE FUNCTION headrace.restrict_functions() RETURNS void
LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    platform regrole := (SELECT nspowner FROM pg_namespace WHERE nspname = 'headrace');
    dangerous regprocedure;
BEGIN
    FOR dangerous IN
        SELECT oid FROM pg_proc
        WHERE pronamespace = 'pg_catalog'::regnamespace AND pg_has_role(proowner, 'USAGE')
            AND has_function_privilege('public', oid, 'EXECUTE')
            AND (proname ~ '^(pg_sleep|pg_(try_)?advisory_|lo_|(query|cursor)_to_xml)' OR proname IN (
                'set_config', 'pg_cancel_backend', 'pg_terminate_backend', 'pg_notify',
                'pg_logical_emit_message', 'loread', 'lowrite', 'ts_stat', 'ts_rewrite'
            ))
    LOOP
        EXECUTE format(
            'REVOKE EXECUTE ON FUNCTION %s FROM PUBLIC; GRANT EXECUTE ON FUNCTION %1$s TO %s',
            dangerous, platform
        );
    END LOOP;
END $$;
