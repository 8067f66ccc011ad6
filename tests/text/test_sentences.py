"""The source's reasons and the tables of sentences must agree, or a grower would read a bare code."""

import ast
from collections import Counter
from datetime import date, datetime, timezone
from importlib import import_module
from pathlib import Path
from pkgutil import iter_modules
from string import Formatter
from zoneinfo import ZoneInfo

from pydantic import TypeAdapter

import leafwatch
from leafwatch.base.reason import Reason
from leafwatch.text import sentences
from leafwatch.text.wording import Wording

TABLES = [import_module(f"{sentences.__name__}.{m.name}").SENTENCES for m in iter_modules(sentences.__path__)]
SENTENCES = {code: sentence for table in TABLES for code, sentence in table.items()}
SOURCE = [
    node
    for path in Path(leafwatch.__file__).parent.rglob("*.py")
    if path.parent.name != "sentences"
    for node in ast.walk(ast.parse(path.read_text()))
]


def values_in(sentence):
    forms = sentence if isinstance(sentence, tuple) else [sentence]
    names = {name for form in forms for _, name, _, _ in Formatter().parse(form) if name}
    return names | {"count"} if isinstance(sentence, tuple) else names


def codes_in(argument):
    if isinstance(argument, ast.IfExp):
        return codes_in(argument.body) + codes_in(argument.orelse)
    return [argument.value] if isinstance(argument, ast.Constant) else []


def test_every_reason_has_a_sentence_and_the_values_for_it():
    calls = [
        each for each in SOURCE if isinstance(each, ast.Call) and getattr(each.func, "id", "") == "Reason"
    ]
    assert calls
    for call in calls:
        given = {keyword.arg for keyword in call.keywords}
        for code in codes_in(call.args[0]):
            assert code in SENTENCES
            assert None in given or values_in(SENTENCES[code]) <= given, code


def test_every_sentence_is_used_and_has_a_code_of_its_own():
    assert SENTENCES.keys() - {node.value for node in SOURCE if isinstance(node, ast.Constant)} == set()
    assert [code for code, count in Counter(c for table in TABLES for c in table).items() if count > 1] == []


def test_a_stored_reason_reads_the_same_in_any_units_and_holds_no_password(monkeypatch):
    sentence = "{names:or Term}: {rain_mm} at {temp_c} {time:on}, {day:day}. {cause}"
    monkeypatch.setitem(sentences.all_sentences(), "trial", sentence)
    reason = Reason(
        "trial",
        names=["apple scab", "fire blight"],
        rain_mm=25.4,
        temp_c=10,
        time=datetime(2024, 5, 6, 22, tzinfo=timezone.utc),
        day=date(2024, 5, 1),
        cause=Reason("quoted", text="http://me:secret@camera {names}"),
    )
    stored = TypeAdapter(Reason).dump_json(reason)
    assert b"secret" not in stored
    for each in (reason, TypeAdapter(Reason).validate_json(stored)):
        assert Wording(ZoneInfo("Europe/Zurich")).say(each) == (
            "Apple scab or Fire blight: 25.4 mm at 10 °C on 7 May at 00:00, 1 May. http://camera {names}"
        )
        assert "1 in at 50 °F on May 6 at 10 pm, May 1." in Wording(units="us").say(each)
