-- How far each incremental import has come. A mark moves in the transaction that loads its rows.

CREATE TABLE IF NOT EXISTS headrace.watermark (
    job bigint,
    node text,
    schema_name text,
    table_name text,
    mark json NOT NULL,
    seen bytea NOT NULL,  -- digests of the rows that the next run will read again
    moved_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (job, node, schema_name, table_name)
);
-- Digests do not compress.
ALTER TABLE headrace.watermark ALTER seen SET STORAGE EXTERNAL;

CREATE OR REPLACE FUNCTION headrace.move_watermark(bigint, text, text, text, json, bytea)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM headrace.permitted($3, $4, 'INSERT, UPDATE, DELETE, TRUNCATE');
    INSERT INTO headrace.watermark VALUES ($1, $2, $3, $4, $5, $6)
    ON CONFLICT (job, node, schema_name, table_name) DO UPDATE
    SET mark = excluded.mark, seen = excluded.seen, moved_at = excluded.moved_at;
END $$;
