import json

from leafwatch.agronomy.catalog import known_diseases
from leafwatch.agronomy.crops import known_crops


def test_lists_every_disease_and_crop(leafwatch):
    names = [*known_diseases(), *known_crops()]
    assert [json.loads(line)["name"] for line in leafwatch("diseases", "--json").stdout.splitlines()] == names
    assert {line.split(" ")[0] for line in leafwatch("diseases").stdout.splitlines()} >= set(names)


def test_tells_about_one(leafwatch):
    assert "Pitblado" in leafwatch("diseases", "TOMCAST").stdout
    olive = json.loads(leafwatch("diseases", "olives", "--json").stdout)
    assert olive["diseases"] == ["olive-peacock-spot", "anthracnose"] and not olive["borrowed"]
    assert "green tip, bloom, petal fall" in leafwatch("diseases", "apple").stdout
    assert "{" not in leafwatch("diseases", "grey-mould").stdout
    assert "olive knot" in olive["not_covered"]
    assert 'did you mean "rice-blast"' in leafwatch("diseases", "rice-blost").stderr
