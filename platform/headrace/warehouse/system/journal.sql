-- Changes to tables that the metadata database may not have committed. See journal.py.
CREATE TABLE IF NOT EXISTS headrace.journal (
    table_id bigint PRIMARY KEY,
    space_id bigint NOT NULL,
    version integer NOT NULL,
    fields json,  -- NULL when the table was dropped
    seen_in xid8 NOT NULL DEFAULT pg_current_xact_id()
);
