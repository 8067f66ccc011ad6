"""TOML that users type, checked by pydantic. Each part of the node declares its own section with these."""

import re
import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar, get_args, get_origin

import tomli
from pydantic import (
    AfterValidator,
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from leafwatch.base.errors import InputError, suggest, translatable
from leafwatch.base.model_paths import shipped_models

Cultivation = Literal["field", "greenhouse"]
LARGEST_MB = 1

# The line itself is never shown, since it may hold a password. The first that fits is told.
_SLIPS = {
    r"[“”„‘’«»]": 'a word processor has curled the quotes; type straight ones, as in "text"',
    r"[\u00a0\u2000-\u200b\u202f]": "it has a space of a special kind, as pasted from a page; type it again",
    r"=\s*[-+]?\d+,\d": "write a decimal point, as in 12.5, and no comma",
    r"=\s*[-+]?0\d": "write a number without a leading zero, or text in quotes",
    r"=\s*(True|TRUE|False|FALSE|[Yy]es|[Nn]o)\s*$": "write true or false, in small letters",
    r'=\s*"[^"]*\\': "text with a backslash goes in 'single quotes', and a path has / between its folders",
    r"""^[^"'=]*=\s*(?!true|false)[A-Za-z/~]""": 'put text in quotes, as in "text"',
}


class Settings(BaseModel):
    # Input stays out of error texts because it may be a password.
    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _in_own_spelling(cls, table: Any) -> Any:
        if not isinstance(table, dict):
            return table
        plain = plain_keys(table)
        for key, name in zip(table, plain, strict=True):
            if name not in cls.model_fields:
                raise ValueError(f'unknown key "{key}"; {suggest(key, cls.model_fields)}')
        return {name: _as_choice(value, cls.model_fields[name].annotation) for name, value in plain.items()}


def plain_keys(table: dict[str, Any]) -> dict[str, Any]:
    """Keys may be typed in any letter case, and with - for _."""
    plain = {}
    for key, value in table.items():
        name = key.lower().replace("-", "_")
        if name in plain:
            raise ValueError(f'"{name}" is given twice, in two spellings; keep one')
        plain[name] = value
    return plain


def _as_choice(value: Any, annotation: Any) -> Any:
    """One of a few choices may be typed in any letter case, and a number with or without quotes."""
    literals = (each for each in (annotation, *get_args(annotation)) if get_origin(each) is Literal)
    choices = (choice for literal in literals for choice in get_args(literal))
    return next((choice for choice in choices if str(choice) == str(value).strip().lower()), value)


def beside_file(path: Path, info: ValidationInfo) -> Path:
    # Between double quotes, the \t of "photos\today" has become a tab.
    has_escape = any(character < " " for character in str(path))
    if has_escape or (not path.is_absolute() and re.search(r"\\|^[A-Za-z]:/", str(path))):
        raise ValueError("write a path as Linux does: / between its folders, and no \\ or drive letter")
    folder: Path = info.context["folder"] if info.context else Path()
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError(f'"{path.parts[0]}" is no home folder; write ~/ or the whole path') from None


def model_spelling(name: str) -> str:
    """A shipped model may be named in any letter case."""
    return name.lower() if name.lower() in shipped_models() else name


def _model_beside_file(model: str, info: ValidationInfo) -> str:
    is_name = Path(model).stem == model
    return model_spelling(model) if is_name else str(beside_file(Path(model), info))


def _plain_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    # Letters, numbers, and the marks that Hindi or Thai cannot be written without.
    is_plain = all(unicodedata.category(c)[0] in "LNM" or c in "-_. " for c in name)
    if not (0 < len(name) <= 64 and name[0].isalnum() and is_plain):
        raise ValueError(
            translatable(
                "a name goes into topics and file names: start with a letter or digit, "
                "and use at most 64 letters, digits, spaces, dots, - and _"
            )
        )
    return name


def _as_list(value: object) -> object:
    return [value] if isinstance(value, str) else value


ConfigPath = Annotated[Path, AfterValidator(beside_file)]
ModelName = Annotated[str, AfterValidator(_model_beside_file)]
Name = Annotated[str, AfterValidator(_plain_name)]


class InBlocks(Settings):
    """A section that belongs to some of the node's fields or compartments."""

    block: Annotated[tuple[Name, ...], BeforeValidator(_as_list)] = Field(
        (), description="The block that it belongs to, or a list of them, on a node that has [[blocks]]."
    )


SettingsT = TypeVar("SettingsT", bound=Settings)


def read_settings(path: Path, kind: type[SettingsT]) -> SettingsT:
    """Relative paths in the file start at the file's own folder."""
    try:
        return kind.model_validate(read_toml(path), context={"folder": path.absolute().parent})
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_describe(each)}" for each in error.errors())) from None


def problem_of(error: ErrorDetails) -> str:
    return error["msg"].removeprefix("Value error, ")


def _describe(error: ErrorDetails) -> str:
    place = "".join(f" #{part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])
    key = error["loc"][-1] if error["loc"] else ""
    problem = {
        "missing": "this key is missing; add it",
        "list_type": f"this takes a list; write {key} = [...], or if it is a section, write [[{key}]]",
        "model_type": f"this takes one section; write [{key}]",
        "string_type": 'this takes text; put it in quotes, as in "1234"',
        "float_parsing": "this takes a number with a decimal point, such as 12.5, and no unit",
    }.get(error["type"], problem_of(error))
    return f"{place.removeprefix(', ')}: {problem}" if place else problem


def read_toml(path: Path) -> dict[str, Any]:
    """Its errors name the slip, where the parser names only the place."""
    try:
        with path.open(encoding="utf-8-sig") as file:
            text = file.read(LARGEST_MB * 10**6 + 1)
        if len(text) > LARGEST_MB * 10**6:
            raise InputError(f"{path}: the file is over the limit of {LARGEST_MB} MB; check its name")
        return tomli.loads(text)
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check its name") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it again as UTF-8") from None
    except RecursionError as error:
        raise InputError(f"{path}: {error}") from None
    except tomli.TOMLDecodeError as error:
        line = text.split("\n")[error.lineno - 1].partition(" #")[0]
        slip = next((cure for sign, cure in _SLIPS.items() if re.search(sign, line)), None)
        raise InputError(f"{path}: line {error.lineno} is not valid TOML: {slip or error.msg}") from None
