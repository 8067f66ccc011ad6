"""TOML that users type, checked by pydantic. Each part of the node declares its own section with these."""

import unicodedata
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar

import tomli
from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    ValidationError,
    ValidationInfo,
    model_validator,
)
from pydantic_core import ErrorDetails

from leafwatch.errors import InputError, suggest

Setting = Literal["field", "greenhouse"]


class Settings(BaseModel):
    # Input stays out of error texts because it may be a password.
    model_config = ConfigDict(
        extra="forbid", frozen=True, hide_input_in_errors=True, allow_inf_nan=False, defer_build=True
    )

    @model_validator(mode="before")
    @classmethod
    def _check_keys(cls, table: Any) -> Any:
        if isinstance(table, dict):
            names = [key.lower().replace("-", "_") for key in table]
            for key, name in zip(table, names, strict=True):
                if name not in cls.model_fields:
                    raise ValueError(f'unknown key "{key}"; {suggest(key, cls.model_fields)}')
                if names.count(name) > 1:
                    raise ValueError(f'"{name}" is given twice, in two spellings; keep one')
            return dict(zip(names, table.values(), strict=True))
        return table


def _beside_file(path: Path, info: ValidationInfo) -> Path:
    folder: Path = info.context["folder"] if info.context else Path()
    try:
        return folder / path.expanduser()
    except RuntimeError:
        raise ValueError(f'"{path.parts[0]}" is no home folder; write ~/ or the whole path') from None


def _model_beside_file(model: str, info: ValidationInfo) -> str:
    is_shipped_name = Path(model).stem == model
    return model if is_shipped_name else str(_beside_file(Path(model), info))


def _plain_name(name: str) -> str:
    name = unicodedata.normalize("NFC", name)
    # Letters, numbers, and the marks that Hindi or Thai cannot be written without.
    is_plain = all(unicodedata.category(c)[0] in "LNM" or c in "-_. " for c in name)
    if not (0 < len(name) <= 64 and name[0].isalnum() and is_plain):
        raise ValueError(
            "a name goes into topics and file names: start with a letter or digit, "
            "and use at most 64 letters, digits, spaces, dots, - and _"
        )
    return name


ConfigPath = Annotated[Path, AfterValidator(_beside_file)]
ModelName = Annotated[str, AfterValidator(_model_beside_file)]
Name = Annotated[str, AfterValidator(_plain_name)]

SettingsT = TypeVar("SettingsT", bound=Settings)


def read_settings(path: Path, kind: type[SettingsT]) -> SettingsT:
    """Relative paths in the file start at the file's own folder."""
    try:
        table = tomli.loads(path.read_text(encoding="utf-8-sig"))
        return kind.model_validate(table, context={"folder": path.absolute().parent})
    except FileNotFoundError:
        raise InputError(f"{path}: no such file; check its name") from None
    except OSError as error:
        raise InputError(f"{path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InputError(f"{path}: this is not UTF-8 text; save it again as UTF-8") from None
    except tomli.TOMLDecodeError as error:
        raise InputError(f"{path}: this is not valid TOML: {error}") from None
    except ValidationError as error:
        raise InputError("\n".join(f"{path}: {_describe(each)}" for each in error.errors())) from None


def _describe(error: ErrorDetails) -> str:
    place = "".join(f" #{part + 1}" if isinstance(part, int) else f", {part}" for part in error["loc"])
    key = error["loc"][-1] if error["loc"] else ""
    problem = {
        "missing": "this key is missing; add it",
        "list_type": f"this takes a list; write {key} = [...], or if it is a section, write [[{key}]]",
        "model_type": f"this takes one section; write [{key}]",
    }.get(error["type"], error["msg"].removeprefix("Value error, "))
    return f"{place.removeprefix(', ')}: {problem}" if place else problem
