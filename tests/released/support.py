import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

# Kills itself at the given statement of the migration, with the changed pages already in the file.
KILLED_MIGRATION = """
import os, signal, sys
from leafwatch.store import database, schema
connection, left = database.connect(sys.argv[1]), iter(range(int(sys.argv[2]), -1, -1))
connection.execute("PRAGMA cache_size = 1")
connection.set_trace_callback(lambda _: next(left) or os.kill(os.getpid(), signal.SIGKILL))
schema.upgrade(connection)
"""


def lay_out(release, site, broker):
    """Leaves the site as that release left it, and returns the path of its database."""
    folder, path = Path(__file__).with_name(release), site.folder / "data" / "leafwatch.db"

    def read(name):
        text = (folder / name).read_text("utf-8")
        return text.replace("SERIAL_PORT", site.bus.port).replace("BROKER_PORT", str(broker.port))

    for model in folder.glob("*.onnx"):
        shutil.copy(model, site.folder)
    site.config_path.write_text(read("node.toml"), "utf-8")
    path.parent.mkdir()
    with closing(sqlite3.connect(path)) as database:
        database.executescript(read("leafwatch.sql"))
    return path
