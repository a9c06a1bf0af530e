-- The files that each file import has loaded. An entry commits together with the file's rows.

CREATE TABLE IF NOT EXISTS headrace.loaded_file (
    job bigint,
    node text,
    schema_name text,
    table_name text,
    file bigint,
    version text NOT NULL,  -- changes when the file is overwritten
    path text NOT NULL,
    sheet text NOT NULL,
    digest text NOT NULL,   -- blank if none was taken
    rows bigint,            -- NULL if the file was only marked as loaded
    loaded_at timestamptz NOT NULL DEFAULT clock_timestamp(),
    PRIMARY KEY (schema_name, table_name, job, node, file)
);

CREATE OR REPLACE FUNCTION headrace.put_loaded_files(bigint, text, text, text, json)
RETURNS void LANGUAGE sql SET search_path = pg_catalog, pg_temp AS $$
    INSERT INTO headrace.loaded_file
    SELECT $1, $2, $3, $4, file, version, path, sheet, digest, rows,
        coalesce(loaded_at, clock_timestamp())
    FROM json_to_recordset($5) AS (
        file bigint, version text, path text, sheet text, digest text, rows bigint,
        loaded_at timestamptz
    )
    ON CONFLICT (schema_name, table_name, job, node, file) DO UPDATE
    SET (version, path, sheet, digest, rows, loaded_at) = (
        excluded.version, excluded.path, excluded.sheet, excluded.digest, excluded.rows,
        excluded.loaded_at
    )
$$;

-- With the last argument, the node's earlier entries go: their rows were overwritten.
CREATE OR REPLACE FUNCTION headrace.note_loaded_files(bigint, text, text, text, json, boolean)
RETURNS void LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
    PERFORM headrace.permitted($3, $4, 'INSERT, UPDATE, DELETE, TRUNCATE');
    IF $6 THEN
        DELETE FROM headrace.loaded_file
        WHERE (job, node, schema_name, table_name) = ($1, $2, $3, $4);
    END IF;
    PERFORM headrace.put_loaded_files($1, $2, $3, $4, $5);
END $$;
