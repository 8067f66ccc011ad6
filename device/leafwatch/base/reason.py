"""Why the node says what it says: a code with values. The `text` package words it, last of all."""

from collections.abc import Mapping, Sequence
from datetime import date
from typing import Any, Union

from pydantic import GetCoreSchemaHandler
from pydantic_core import CoreSchema, core_schema

from leafwatch.base.credentials import without_credentials

Value = Union["Reason", str, float, date, Sequence["Value"], None]


class Reason:
    """A quantity is in SI units, which end its name, as in `Reason("rain-fell", rain_mm=3.2)`.

    As JSON it is `{"code": ..., "values": {...}}`, with times as ISO text and no password in any value.
    """

    __slots__ = ("code", "values")

    def __init__(self, code: str, /, **values: Value) -> None:
        self.code = code
        self.values: Mapping[str, Any] = values

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Reason) and (self.code, self.values) == (other.code, other.values)

    def __hash__(self) -> int:
        return hash(self.code)

    def __repr__(self) -> str:
        return f"Reason({self.code!r}, **{self.values!r})"

    def __str__(self) -> str:
        """The sentence in English, SI units and UTC, for a log or a programmer."""
        from leafwatch.text.wording import Wording

        return Wording().say(self)

    @classmethod
    def __get_pydantic_core_schema__(cls, _source: object, handler: GetCoreSchemaHandler) -> CoreSchema:
        fields = {"code": core_schema.str_schema(), "values": core_schema.dict_schema()}
        as_json = core_schema.typed_dict_schema(
            {name: core_schema.typed_dict_field(schema) for name, schema in fields.items()}
        )
        return core_schema.no_info_wrap_validator_function(
            lambda value, validate: value if isinstance(value, Reason) else _from_json(validate(value)),
            as_json,
            serialization=core_schema.plain_serializer_function_ser_schema(_to_json, return_schema=as_json),
        )


def _to_json(value: Any) -> Any:
    if isinstance(value, Reason):
        return {"code": value.code, "values": {name: _to_json(each) for name, each in value.values.items()}}
    if isinstance(value, list | tuple):
        return [_to_json(each) for each in value]
    if isinstance(value, date):
        return value.isoformat()
    return without_credentials(value) if isinstance(value, str) else value


def _from_json(value: Any) -> Any:
    if isinstance(value, dict):
        return Reason(value["code"], **{name: _from_json(each) for name, each in value["values"].items()})
    return [_from_json(each) for each in value] if isinstance(value, list) else value
