"""What a watcher keeps between its runs: its name at the broker, and the alerts that it has shown."""

import os
import secrets
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from urllib.parse import quote

from leafwatch.base.errors import InputError
from leafwatch.mqtt.settings import MqttSettings
from leafwatch.records.alert import Alert
from leafwatch.records.notice import Notice

# A node that was put away for the winter may begin the season with a repeat.
REMEMBER_S = 400 * 86400

# The exclusive lock keeps a second watcher from taking over the session at the broker.
_SETUP = """
PRAGMA locking_mode = EXCLUSIVE;
PRAGMA journal_mode = WAL;
PRAGMA synchronous = NORMAL;
CREATE TABLE IF NOT EXISTS client (id TEXT NOT NULL);
CREATE TABLE IF NOT EXISTS seen (node TEXT, id TEXT, at_s INTEGER, PRIMARY KEY (node, id)) WITHOUT ROWID;
"""


class Session:
    def __init__(self, database: sqlite3.Connection) -> None:
        self._database = database
        database.executescript(_SETUP)
        with database:
            database.execute("DELETE FROM seen WHERE at_s < ?", [time.time() - REMEMBER_S])
            # At most 23 letters and digits, which every broker must accept.
            new_id = f"leafwatch{secrets.token_hex(7)}"
            database.execute("INSERT INTO client SELECT ? WHERE NOT EXISTS (SELECT * FROM client)", [new_id])
        self.client_id: str = database.execute("SELECT id FROM client").fetchone()[0]

    def is_new(self, message: Alert | Notice) -> bool:
        """True only once, from the next `commit` on also across restarts."""
        row = message.node, message.id, int(time.time())
        return self._database.execute("INSERT OR IGNORE INTO seen VALUES (?, ?, ?)", row).rowcount == 1

    def commit(self) -> None:
        self._database.commit()


@contextmanager
def open_session(settings: MqttSettings, name: str) -> Iterator[Session]:
    folder = Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "leafwatch")
    folder.mkdir(parents=True, exist_ok=True)
    host, port = settings.address
    path = folder / f"watch-{quote(name, safe='')}@{quote(host, safe='')}-{port}.db"
    try:
        with closing(sqlite3.connect(path, timeout=1)) as database:
            yield Session(database)
    except sqlite3.Error as error:
        if "locked" in str(error):
            raise InputError(
                f'another `leafwatch watch` has the session "{name}"; name a new one with --session'
            ) from None
        raise InputError(f"{path}: {error}; free some space, or delete it to begin afresh") from None
