"""`leafwatch diseases`."""

import textwrap
from collections.abc import Iterator
from typing import Any

import click

from leafwatch.base.console import json_option, print_json


@click.command()
@click.argument("name", required=False)
@json_option
def diseases(name: str | None, as_json: bool) -> None:
    """List the diseases that have a model, and the crops. With a NAME, tell all about that one."""
    from leafwatch.agronomy.catalog import known_diseases
    from leafwatch.agronomy.crops import crop_name, known_crops
    from leafwatch.agronomy.settings import disease_named

    if name is None:
        entries = [*map(_disease, known_diseases()), *map(_crop, known_crops())]
    elif crop := crop_name(name):
        entries = [_crop(crop)]
    else:
        entries = [_disease(disease_named(name).model)]
    if as_json:
        for entry in entries:
            print_json(entry)
    else:
        click.echo("\n".join(_details(entries[0]) if name else _overview(entries)))


def _disease(name: str) -> dict[str, Any]:
    from leafwatch.agronomy.catalog import known_diseases

    return {"type": "disease", "name": name, **known_diseases()[name].model_dump(mode="json")}


def _crop(name: str) -> dict[str, Any]:
    from leafwatch.agronomy.catalog import known_diseases
    from leafwatch.agronomy.crops import crop_stages, known_crops
    from leafwatch.agronomy.settings import crop_models

    models = list(dict.fromkeys([*crop_models(name, "field"), *crop_models(name, "greenhouse")]))
    return {
        "type": "crop",
        "name": name,
        "diseases": models,
        "borrowed": [model for model in models if name in known_diseases()[model].borrowed_for],
        "stages": list(crop_stages(name).values()),
        "not_covered": known_crops()[name].not_covered,
    }


def _overview(entries: list[dict[str, Any]]) -> Iterator[str]:
    yield f"{'DISEASE':<26}{'METHOD':<18}PATHOGEN"
    for entry in entries:
        if entry["type"] == "disease":
            yield f"{entry['name']:<26}{entry['parameters']['method']:<18}{entry['pathogen']}"
    yield f"\n{'CROP':<12}DISEASES (* with parameters borrowed from another crop)"
    for entry in entries:
        if entry["type"] == "crop":
            models = (model + "*" * (model in entry["borrowed"]) for model in entry["diseases"])
            yield f"{entry['name']:<12}{', '.join(models)}"
    yield "\n`leafwatch diseases NAME` gives a disease's parameters and source, or a crop's stages and gaps."


def _details(entry: dict[str, Any], indent: str = "") -> Iterator[str]:
    for key, value in entry.items():
        if key == "type" or value in ([], {}, None) or value is False:
            continue
        if isinstance(value, dict):
            yield f"{indent}{key}"
            yield from _details(value, f"{indent}  ")
        else:
            text = ", ".join(map(str, value)) if isinstance(value, list) else str(value)
            yield textwrap.fill(text, 100, initial_indent=f"{indent + key:<26}", subsequent_indent=" " * 26)
