"""Reads TOML that a user typed, and names the slip where the parser only names its place."""

import re
from pathlib import Path
from typing import Any

import tomli

from leafwatch.base.errors import InputError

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


def read_toml(path: Path) -> dict[str, Any]:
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
