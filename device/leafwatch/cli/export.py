"""`leafwatch export`."""

from contextlib import closing
from pathlib import Path

import click

from leafwatch.base.console import config_option
from leafwatch.base.errors import InputError


@click.command()
@config_option
@click.argument("folder", type=click.Path(file_okay=False, path_type=Path))
@click.option("--photos/--no-photos", default=True, help="Copy the kept and the corrected photos too.")
def export(config_path: Path, folder: Path, photos: bool) -> None:
    """Write the node's records as CSV files, with its photos, into FOLDER. The node may be running."""
    from leafwatch.base.files import write_durably
    from leafwatch.config.root import load_config
    from leafwatch.node.logbook import take_up_settings
    from leafwatch.node.season_record import record_tables
    from leafwatch.store.export import export_photos, write_csv
    from leafwatch.store.folder import FILE_NAME, locked
    from leafwatch.store.photos import PhotoArchive
    from leafwatch.store.store import Store

    config = load_config(config_path, needs_models=False)
    data_dir = config.node.data_dir
    if not (data_dir / FILE_NAME).exists():
        raise InputError(f"{data_dir} holds no records; has the node run with this configuration?")
    if folder.resolve() == data_dir.resolve():
        raise InputError(f"{folder} is the node's own folder; export to another")
    folder.mkdir(parents=True, exist_ok=True)
    refusal = "an export or a node is writing to this folder; wait for it, or export to another"
    with locked(folder, refusal), closing(Store(data_dir, "reader")) as store:
        take_up_settings(config, store)
        files = record_tables(config, store)
        # One stick may go round several nodes.
        owner = folder / "node.txt"
        if owner.exists() and (other := owner.read_text(encoding="utf-8").strip()) != config.node.id:
            raise InputError(f"{folder} holds the export of {other}; give each node a folder of its own")
        if not owner.exists():
            if taken := [name for name in files if (folder / name).exists()]:
                raise InputError(f"{folder / taken[0]} is not from an export; export to a folder of its own")
            write_durably(owner, f"{config.node.id}\n".encode())
        for name, rows in files.items():
            if count := write_csv(folder / name, rows, config.zone):
                click.echo(f"{folder / name}: {count} rows")
        if photos:
            count = export_photos(store, PhotoArchive(data_dir, config.node.photo_quota_mb), folder)
            click.echo(f"{folder}: {count} photos")
