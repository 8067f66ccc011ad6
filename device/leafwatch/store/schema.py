"""The database's tables, and the migration from each released format."""

import sqlite3

VERSION = 3

# Few photos pass these, so each has an index. A garbled record must not fail its insert.
FILTERS = {
    "symptoms": "CASE WHEN json_valid(payload) THEN json_extract(payload, '$.symptoms') != '{}' END",
    "unclear": "CASE WHEN json_valid(payload) THEN json_extract(payload, '$.status') != 'ok' END",
}

# A delivery is a record that one sink has yet to send. It commits with its record, and the sink deletes it.
_TABLES = f"""
CREATE TABLE records (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    kind TEXT NOT NULL,
    subject TEXT NOT NULL,
    payload TEXT NOT NULL,
    block TEXT
);
CREATE INDEX records_by_kind ON records (kind);
CREATE INDEX records_by_subject ON records (kind, subject);
CREATE INDEX records_with_symptoms ON records (kind) WHERE {FILTERS["symptoms"]};
CREATE INDEX unclear_records ON records (kind) WHERE {FILTERS["unclear"]};
CREATE TABLE deliveries (
    sink TEXT NOT NULL,
    id TEXT NOT NULL,
    is_routine INTEGER NOT NULL,
    UNIQUE (sink, id)
);
CREATE INDEX deliveries_in_order ON deliveries (sink, is_routine);
CREATE TABLE state (key TEXT NOT NULL UNIQUE, value TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS samples (sample TEXT NOT NULL)
"""

_FROM_FORMAT_1 = f"""
DROP INDEX records_by_kind;
ALTER TABLE records RENAME TO records_1;
ALTER TABLE state RENAME TO state_1;
{_TABLES};
INSERT INTO records SELECT seq, id, kind, subject, payload, NULL FROM records_1;
INSERT INTO deliveries
    SELECT 'mqtt', id, kind != 'alert' FROM records_1 WHERE topic IS NOT NULL AND NOT sent ORDER BY seq;
INSERT INTO state SELECT key, value FROM state_1;
INSERT INTO state
    SELECT 'photo-id-prefixes', json_group_array(DISTINCT substr(id, 1, length(id) - 24)) FROM records_1
    WHERE kind = 'photo' AND substr(id, -25, 1) = '/' AND substr(id, -24) NOT LIKE '%/%';
DROP TABLE records_1;
DROP TABLE state_1
"""

# Format 3 has the same tables. Each statement finds its rows by their shape, so a salvage runs them too.
# Old sprays wait under a kind of their own for `convert_old_sprays`.
# Newer versions of SQLite take a subquery's result for text, unless `json` marks it.
_FROM_FORMAT_2 = """
UPDATE records SET kind = 'old-spray' WHERE kind = 'spray'
    AND CASE WHEN json_valid(payload) THEN json_type(payload, '$.diseases') IS NULL END;
DELETE FROM state WHERE key LIKE 'checkpoint/%' OR key = 'status';
UPDATE OR IGNORE state SET key = 'identities/block', value = json_object(
    'names', json(value),
    'present', json((SELECT json_group_array(each.key) FROM json_each(state.value) AS each))
) WHERE key = 'block-names' AND json_valid(value);
UPDATE state SET value = (
    SELECT json_group_object(fault.key, json_insert(
        json_remove(fault.value, '$.message'), '$.reason',
        json_object('code', 'quoted', 'values', json_object('text', json_extract(fault.value, '$.message')))
    )) FROM json_each(state.value) AS fault WHERE fault.type = 'object'
) WHERE key = 'faults' AND json_valid(value)
"""
_UPGRADES = {0: _TABLES, 1: f"{_FROM_FORMAT_1};{_FROM_FORMAT_2}", 2: _FROM_FORMAT_2}

JSON_COLUMNS = {"records": "payload", "state": "value", "samples": "sample"}


def version_of(database: sqlite3.Connection) -> int:
    """0 until the tables exist."""
    version: int = database.execute("PRAGMA user_version").fetchone()[0]
    return version


def upgrade(database: sqlite3.Connection) -> None:
    """Creates or migrates the tables, in one transaction."""
    if version_of(database) == VERSION:
        return
    with database:
        database.execute("BEGIN IMMEDIATE")
        if script := _UPGRADES.get(version_of(database)):  # another process may have been first
            for statement in script.split(";"):
                database.execute(statement)
            database.execute(f"PRAGMA user_version = {VERSION}")


def upgrade_salvaged_rows(database: sqlite3.Connection) -> None:
    """The damaged file may have been of any format."""
    for statement in _FROM_FORMAT_2.split(";"):
        database.execute(statement)
