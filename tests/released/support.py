import shutil
import sqlite3
from contextlib import closing
from pathlib import Path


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
