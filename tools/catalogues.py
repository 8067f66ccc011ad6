"""Keeps the catalogues in step with the source: `python -m tools.catalogues --help`."""

import ast
import re
from collections.abc import Iterator
from itertools import product
from pathlib import Path
from string import Formatter
from typing import TextIO, get_args

import click
from babel.messages import Catalog, Message, pofile
from jinja2.ext import babel_extract

import leafwatch
from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import crop_stages, known_crops
from leafwatch.agronomy.watch import NEED_NAMES
from leafwatch.base.class_names import everyday_name
from leafwatch.base.model_paths import shipped_models
from leafwatch.base.quantities import QUANTITIES
from leafwatch.inference.prediction.weeks import WEEKLY
from leafwatch.node.child import describe
from leafwatch.records.alert import Level
from leafwatch.records.fault import PART_TITLES
from leafwatch.records.infection import GRADES
from leafwatch.sources.network.profile import NetworkProfile
from leafwatch.sources.serial.profile import Profile
from leafwatch.text.languages import CATALOGUES, Language
from leafwatch.text.sentences import all_sentences
from leafwatch.text.wording import in_sentence
from leafwatch.vision.suspects import COMMON_BY_CROP

English = str | tuple[str, str]

LANGUAGES = [each for each in get_args(Language) if each != "en"]
SOURCE = Path(leafwatch.__file__).parent
PLURAL_SEPARATOR = " | "
_HEADER = (
    "# Leafwatch's messages for growers. They are model-translated and unreviewed.\n"
    "# docs/page.md says how to correct them, and how to add a language."
)
# Names that reach `Wording.term` and stand in no table.
_OTHER_TERMS = (
    "sensor, camera, broker, clock, storage, database, settings, model, forecast, rain gauge, wetness model, "
    "new name, product name, page, blocks, cameras, push services or sinks, products, risks, planting, "
    "warning, dry, wet, unprotected, field, greenhouse, authorisation, dose, area, parcel, disease, phone, "
    "days, sensors"
)
# A translation may word a value in any form of the same group, as its grammar needs.
_SAME_FORMS = {"Term": "term", "near_day": "day", "on_day": "day", "on": "moment"}


def messages() -> list[English]:
    """Everything that a grower can read. Without a word, only a colon or semicolon needs translating."""
    found = [*all_sentences().maps[0].values(), *_of_templates(), *_of_code(), *map(in_sentence, _terms())]
    found += [
        each.title for kind in (Profile, NetworkProfile) for each in kind.by_name().values() if each.values
    ]
    return [
        each for each in dict.fromkeys(found) if re.search(r"[A-Za-z:;]", re.sub(r"{.*?}", "", str(each)))
    ]


def _of_templates() -> Iterator[English]:
    options = {"newstyle_gettext": "true", "trimmed": "true", "silent": "false"}
    for path in sorted((SOURCE / "web/templates").glob("*.html")):
        with path.open("rb") as file:
            for _, function, texts, _ in babel_extract(file, ["_", "gettext", "ngettext"], [], options):
                first, second, *_ = (texts, None) if isinstance(texts, str) else (*texts, None)
                yield (str(first), str(second)) if function == "ngettext" else str(first)


def _of_code() -> Iterator[str]:
    """The fixed texts of `Wording.text` and `translatable`, and the errors that the page's forms show."""
    for path in sorted(SOURCE.rglob("*.py")):
        place, functions = path.relative_to(SOURCE).as_posix(), ["words.text", "translatable"]
        if place.startswith(("web/views/", "web/labels.py", "node/logbook.py")):
            functions += ["InputError", "LeafwatchError", "abort"]
        for node in ast.walk(ast.parse(path.read_text(encoding="utf-8"))):
            if isinstance(node, ast.Call):
                name = ast.unparse(node.func)
                if name.endswith(tuple(functions)):
                    yield from (text for each in node.args for text in _texts(each))
                elif name.endswith(".call") and len(node.args) == 3:  # what a child process is doing
                    yield from _texts(node.args[2])


def _texts(argument: ast.expr) -> list[str]:
    if isinstance(argument, ast.IfExp):
        return _texts(argument.body) + _texts(argument.orelse)
    return [argument.value] if isinstance(argument, ast.Constant) and isinstance(argument.value, str) else []


def _terms() -> Iterator[str]:
    for name, crop in known_crops().items():
        yield from (name, *crop_stages(name).values(), *crop.not_covered)
    yield from (each.title for each in known_diseases().values())
    yield from (each.title for commons in COMMON_BY_CROP.values() for each in commons)
    for model in shipped_models():
        yield from map(everyday_name, describe(model).get("classes", ()))
    for grade, kind in product(GRADES, ["", "primary ", "secondary ", "summer ", "blossom "]):
        yield f"{grade} {kind}infection"
    yield from (each.label for each in (*QUANTITIES.values(), *WEEKLY.values()))
    yield from (*GRADES, *get_args(Level), *NEED_NAMES.values(), *PART_TITLES.values())
    yield from _OTHER_TERMS.split(", ")


def forms(text: object) -> list[str]:
    """A message's one form, or its singular and its plural."""
    return [str(each) for each in text] if isinstance(text, list | tuple) else [str(text or "")]


def placeholders(text: str) -> set[str]:
    """What a translation must keep: its values with their forms, and its HTML."""
    values = {
        f"{name}:{' '.join(_SAME_FORMS.get(each, each) for each in (form or '').split())}"
        for _, name, form, _ in Formatter().parse(text)
        if name
    }
    return values | set(re.findall(r"%\(\w+\)s|%%|<[^>]*>", text))


def is_translated(entry: Message) -> bool:
    pairs = list(zip(forms(entry.id), forms(entry.string), strict=False))
    is_whole = len(pairs) == len(forms(entry.id)) and not entry.fuzzy
    return is_whole and all(own and placeholders(own) == placeholders(english) for english, own in pairs)


def entries(language: str) -> list[Message]:
    path = CATALOGUES / f"{language}.po"
    if not path.exists():
        return []
    with path.open("rb") as file:
        return [each for each in pofile.read_po(file) if each.id]


def _write(language: str, translated: dict[English, object]) -> None:
    catalogue = Catalog(language, header_comment=_HEADER, fuzzy=False)
    # Babel would give some languages a third form, which `fill` leaves empty, so that English would show.
    plurals = f"nplurals=2; plural=({'n > 1' if language == 'fr' else 'n != 1'});"
    catalogue.mime_headers = [("Plural-Forms", plurals)]
    for english, own in translated.items():
        catalogue.add(english, own).flags.clear()  # type: ignore[arg-type]
    with (CATALOGUES / f"{language}.po").open("wb") as file:
        # Babel's own header has the time of writing, which would change the file with every run.
        header = f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n"Plural-Forms: {plurals}\\n"\n'
        file.write(f'{_HEADER}\n{header}"Content-Type: text/plain; charset=utf-8\\n"\n\n'.encode())
        pofile.write_po(file, catalogue, width=0, omit_header=True)


def _translated(language: str) -> dict[English, object]:
    return {
        each.id if isinstance(each.id, str) else (each.id[0], each.id[1]): each.string
        for each in entries(language)
    }


@click.group()
def main() -> None:
    """Run `update`, translate the lines that `missing` prints, and give them to `fill`."""


@main.command()
def update() -> None:
    """Add the source's new messages to every catalogue, and drop those that it no longer has."""
    wanted = messages()
    for language in LANGUAGES:
        known = _translated(language)
        _write(language, {each: known.get(each) for each in wanted})
        click.echo(f"{language}: {sum(not is_translated(each) for each in entries(language))} missing")


@main.command()
@click.argument("language", type=click.Choice(LANGUAGES))
def missing(language: str) -> None:
    """Print the number and the English of each entry that is empty, or whose placeholders differ."""
    for number, entry in enumerate(entries(language)):
        if not is_translated(entry):
            click.echo(f"{number} {PLURAL_SEPARATOR.join(forms(entry.id))}")


@main.command()
@click.argument("language", type=click.Choice(LANGUAGES))
@click.argument("lines", type=click.File(encoding="utf-8"), default="-")
def fill(language: str, lines: TextIO) -> None:
    """Take translations as `missing` prints them. The numbers hold until the next `update`."""
    translated = _translated(language)
    in_order = list(translated)
    for number, text in (line.strip().split(" ", 1) for line in lines if line.strip()):
        english = in_order[int(number)]
        translated[english] = text if isinstance(english, str) else tuple(text.split(PLURAL_SEPARATOR))
    _write(language, translated)


if __name__ == "__main__":
    main()
