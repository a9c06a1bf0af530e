-- A gate lets one attempt at a node commit, once, together with its receipt.
-- These files run again whenever one of them changes, so every statement must be repeatable.

CREATE TABLE IF NOT EXISTS headrace.gate (
    key uuid PRIMARY KEY,
    generation bigint NOT NULL,
    token_hash bytea UNIQUE,  -- NULL once the generation is closed
    entered_in xid8 UNIQUE,   -- never committed: only the transaction inside the gate sees it
    receipt json
);

-- Open the gate with a token's hash, or close it with NULL.
CREATE OR REPLACE FUNCTION headrace.turn_gate(
    gate_key uuid, new_generation bigint, new_hash bytea, OUT turned boolean, OUT receipt json
) LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp SET lock_timeout = '20ms' AS $$
DECLARE
    gate headrace.gate;
    deadline timestamptz := clock_timestamp() + interval '20 seconds';
BEGIN
    LOOP
        BEGIN
            SELECT * INTO gate FROM headrace.gate WHERE key = gate_key;
            receipt := gate.receipt;
            turned := false;
            IF NOT FOUND THEN
                INSERT INTO headrace.gate (key, generation, token_hash)
                VALUES (gate_key, new_generation, new_hash) ON CONFLICT DO NOTHING;
            ELSIF gate.generation > new_generation
                OR (gate.generation = new_generation AND gate.token_hash IS NULL) THEN
                RETURN;
            ELSE
                UPDATE headrace.gate AS g SET generation = new_generation, token_hash = new_hash
                WHERE key = gate_key AND generation = gate.generation
                    AND token_hash IS NOT DISTINCT FROM gate.token_hash
                RETURNING g.receipt INTO receipt;
            END IF;
            turned := FOUND;
            EXIT WHEN turned;
        EXCEPTION WHEN lock_not_available THEN
            IF clock_timestamp() > deadline THEN
                RAISE;
            END IF;
            -- The attempt inside holds the row, and perhaps tables that others wait for.
            PERFORM pg_stat_clear_snapshot();
            PERFORM pg_terminate_backend(holder.pid)
            FROM headrace.gate AS g JOIN pg_stat_activity AS holder ON holder.backend_xid = g.xmax
            WHERE g.key = gate_key AND g.generation = gate.generation
                AND g.token_hash = gate.token_hash AND holder.usename <> session_user;
        END;
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION headrace.enter(token text) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    UPDATE headrace.gate SET entered_in = pg_current_xact_id()
    WHERE token_hash = sha256(convert_to(token, 'UTF8')) AND receipt IS NULL;
    IF NOT FOUND THEN
        RAISE 'the gate is closed' USING ERRCODE = 'HR001';
    END IF;
END $$;

CREATE OR REPLACE FUNCTION headrace.finish(token text, new_receipt json) RETURNS void
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
DECLARE
    private_schema name;
BEGIN
    UPDATE headrace.gate SET entered_in = NULL, receipt = new_receipt
    WHERE token_hash = sha256(convert_to(token, 'UTF8')) AND entered_in = pg_current_xact_id()
        AND new_receipt IS NOT NULL;
    IF NOT FOUND THEN
        RAISE 'the gate is closed' USING ERRCODE = 'HR001';
    END IF;
    -- No shadow or scratch table is ever committed, so a crash leaves none behind.
    FOR private_schema IN
        SELECT nspname FROM pg_namespace
        WHERE starts_with(nspname, format('_shadow_%s_', pg_current_xact_id()))
            OR starts_with(nspname, format('_scratch_%s_', pg_current_xact_id()))
    LOOP
        EXECUTE format('DROP SCHEMA %I CASCADE', private_schema);
    END LOOP;
END $$;

CREATE OR REPLACE FUNCTION headrace.require_receipt() RETURNS trigger
LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    IF EXISTS (SELECT FROM headrace.gate WHERE key = NEW.key AND entered_in IS NOT NULL) THEN
        RAISE 'a node cannot commit before it has finished';
    END IF;
    RETURN NULL;
END $$;

DROP TRIGGER IF EXISTS require_receipt ON headrace.gate;
CREATE CONSTRAINT TRIGGER require_receipt AFTER UPDATE ON headrace.gate
DEFERRABLE INITIALLY DEFERRED FOR EACH ROW WHEN (NEW.entered_in IS NOT NULL)
EXECUTE FUNCTION headrace.require_receipt();
