"""The English sentence of each `Reason`, by its code. Each module here adds its table `SENTENCES`.

A sentence is whole, so that it can be translated. One that depends on a number is a pair, singular and
plural, and its reason calls that number `count`. In a sentence, a value is written as:

    {rain_mm}           a quantity with its unit, by the end of its name: _c, _mm, _ms, _hpa, _kpa, _pct, _h
    {margin_c:change}   a difference of temperatures
    {time:day}          "14 May"; likewise full_date "14 May 2027", clock "18:00", near_day "tomorrow",
                        on_day "on Thursday", moment "Thursday at 18:00", on "on Thursday at 18:00", and
                        before "before 18:00 tomorrow"
    {names}             a list, "a, b and c"; with :or, "a, b or c"; forms combine, as in {names:or term}
    {disease:term}      one of our own names, translated: a disease's title, a crop, a stage or a grade.
                        With :Term, it begins with a capital
    {cause}             another reason, or a user's text as it stands; {causes:sentences} is a list of reasons
    {silent_s:span}     seconds as "50 minutes" or "3 days"
    {value:amount}      (number, metric unit); {values:reading} is a list of (quantity, number)
"""

from collections import ChainMap
from functools import cache
from importlib import import_module
from pkgutil import iter_modules

from leafwatch.base.plugins import PLUGIN_SENTENCES

Sentences = dict[str, str | tuple[str, str]]


@cache
def all_sentences() -> ChainMap[str, str | tuple[str, str]]:
    """Our own, and after them those of the plug-ins in use."""
    modules = (import_module(f"{__name__}.{each.name}") for each in iter_modules(__path__))
    own = {code: sentence for module in modules for code, sentence in module.SENTENCES.items()}
    return ChainMap(own, PLUGIN_SENTENCES)
