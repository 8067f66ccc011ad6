"""Turns the sprays of database formats 1 and 2 into entries of the diary.

Those named their product, and left its numbers to the settings. So this last step of the migration needs the
settings, and gives each spray the cover that it had under them.
"""

from collections.abc import Sequence
from dataclasses import replace

from leafwatch.agronomy.products import product_named
from leafwatch.agronomy.site import Site
from leafwatch.agronomy.sprays import make_spray
from leafwatch.base.times import parse_time
from leafwatch.records.record import Record
from leafwatch.store.blocks import names_of
from leafwatch.store.entries import Filed, as_record
from leafwatch.store.store import Store


def convert_old_sprays(store: Store, sites: Sequence[Site]) -> None:
    """The new ids follow from the old, so after an interruption it can be done again."""
    old = store.records("old-spray")
    # A spray against several diseases was stored once for each.
    sprays: dict[object, list[Record]] = {}
    for record in old:
        said = (record.fields.get(name) for name in ("time", "product", "protects_days", "crop"))
        sprays.setdefault((record.block, *said), []).append(record)
    store.add([_converted(store, records, sites) for records in sprays.values()])
    if old and store.file.role != "reader" and store.commit():
        store.remove(*(each.id for each in old))


def _converted(store: Store, records: Sequence[Record], sites: Sequence[Site]) -> Record:
    first, block = records[0].fields, records[0].block
    heirs = [site for site in sites if (block or "") in names_of(store, site.block)] or sites
    product = product_named(first.get("product"), sites[0].products)
    # An unlisted product and an empty list of diseases both stood for every fungal disease then.
    product = replace(product, diseases=product.diseases or None)
    time, crop, days = parse_time(first["time"]), first.get("crop"), first.get("protects_days")
    parts = [
        make_spray(product, site, time, list(filter(None, [each.fields.get("disease")])), crop, days)
        for site in heirs
        for each in records
    ]
    spray = replace(parts[0], diseases=tuple(dict.fromkeys(name for each in parts for name in each.diseases)))
    return as_record(Filed(block, spray), f"{records[0].id}/0")
