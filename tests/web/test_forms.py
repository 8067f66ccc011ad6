import re

import pytest

from leafwatch.config.root import load_config
from tests.site import SCAB, blocks, records, sensors
from tests.table_models import severity_model, survey_model
from tests.waiting import wait_until
from tests.web.visitor import card, visiting

PEAR_SCAB = '[[diseases]]\nmodel = "pear-scab"'
ANSWER = '<section class="headline answer.*?</section>'


def forecast(site, **options):
    model = severity_model(site.folder / "rice.onnx", season=range(10, 41), **options)
    return f'[[forecasts]]\nname = "blast"\nmodel = "{model}"'


def at_field(page, label):
    return page.text(f"(?i)<label>[^<]*{label}.*?</label>")


def test_a_spray_is_logged_once_and_the_risk_takes_it_up_at_once(site):
    with visiting(site, sensors(site.bus.port), SCAB, PEAR_SCAB) as (node, visitor):
        site.wait(hours=2)
        for _ in range(2):
            page = visitor.submit("/log", disease="pear-scab", product=" Captan ", at="2026-05-04T08:00")
        assert "Logged: Spray of Captan" in page.text()
        assert "Spray of Captan Today at 08:00, against pear scab" in page.text()
        assert len(records(node, "spray")) == 1
        assert "(Captan) should last until 11 May" in card(visitor.get("/"), "Pear scab")
        assert "Captan" not in card(visitor.get("/"), "Apple scab")

        visitor.submit("/log", disease=["apple-scab", "all"])
        (both,) = records(node, "spray", diseases=["apple-scab", "pear-scab"])
        assert both["time"] == "2026-05-04T14:00:00Z"


def test_a_wrong_spray_is_explained_and_what_was_typed_stays(site):
    with visiting(site, SCAB, PEAR_SCAB) as (node, visitor):
        for wrong, cure in [
            ({"disease": []}, "Tick what"),
            ({"disease": "rust"}, "no model of"),
            ({"protects_days": "a week"}, "as a number"),
            ({"protects_days": "nan"}, "0 to 90 days"),
            ({"protects_days": "-1"}, "0 to 90 days"),
            ({"at": "2026-05-05T07:00"}, "only what has been done"),
            ({"at": "0026-05-01T07:00"}, "not in the recent past"),
            ({"at": "04/05/2026"}, "write it like"),
            ({"at": "2026-05-04T07:00+02:00"}, "no zone"),
        ]:
            page = visitor.submit("/log", **{"disease": "pear-scab", "product": "Captan", **wrong})
            assert page.status == 400 and cure in page.text()
            assert 'value="Captan"' in page.html
        assert records(node, "spray") == []


def test_a_scouting_record_feeds_the_forecast_at_once(site):
    with visiting(site, forecast(site)) as (_, visitor):
        assert visitor.get("/").headline == "No forecast"
        assert visitor.submit("/log", name="blast", severity="-1").status == 400
        assert "Blast: severity 36" in visitor.submit("/log", name="blast", severity="36").text()
        site.wait()
        page = visitor.get("/")
        assert page.headline == "Blast: high risk"
        assert "severity of 41 " in page.text()


def test_a_severity_form_comes_from_the_manifest(site):
    with visiting(site, forecast(site)) as (node, visitor):
        (link,) = visitor.get(visitor.get("/").links("/models")[0]).links("/models/")
        form = visitor.get(link)
        assert "predicts in weeks 10 to 40" in form.text() and "high from 30" in form.text()
        assert "Needed unless you give a scouted severity. The model learned from 0 to 150" in at_field(
            form, "Rain"
        )
        assert 'name="input.week" value="18"' in form.html

        def answer(rain, week="18", blast=""):
            typed = {"input.rain_1w_before": rain, "input.week": week, "input.blast_1w_before": blast}
            return visitor.submit(link, **typed)

        assert "severity of 16 (90 % interval 9 to 25)" in answer("32").text(ANSWER)
        for rain, level in [("10", "low"), ("40", "moderate"), ("128", "high")]:
            page = answer(rain)
            assert f"headline answer {level}" in page.html and f"{level.title()} risk" in page.text(ANSWER)
        assert "outside the training range" in at_field(answer("151"), "Rain")

        refused = answer("lots", week="3", blast="-1")
        assert refused.status == 400 and "headline answer unknown" in refused.html
        assert '"lots" is not a number' in at_field(refused, "Rain") and 'value="lots"' in refused.html
        assert "season" in at_field(refused, "Week") and "impossible" in at_field(refused, "Severity")
        assert refused.html.count("aria-invalid") == 3 and refused.html.count("autofocus") == 1
        assert answer("").html.count("aria-invalid") == 1 and "1w_before" not in answer("").text()
        assert "severity of 9" in answer("", blast="4").text(ANSWER)
        assert "Predicts incidence from 3 values" in visitor.get("/models").text()
        assert records(node, "alert") == []


def test_a_form_takes_us_units(site):
    with visiting(site, forecast(site), node='timezone = "UTC"\nunits = "us"') as (_, visitor):
        field = at_field(visitor.get("/models/blast"), "Rain")
        assert "(in)" in field and "from 0 to 6 in" in field

        def answer(inches):
            return visitor.submit("/models/blast", **{"input.rain_1w_before": inches, "input.week": "18"})

        assert "severity of 25.4" in answer("2").text(ANSWER)
        assert "is 7, outside the training range of 0 to 6 in" in at_field(answer("7"), "Rain")
        assert "-1 in is impossible" in at_field(answer("-1"), "Rain")


@pytest.mark.parametrize("beats", [True, False])
def test_a_configured_survey_starts_from_the_sites_values(site, beats):
    model = survey_model(site.folder / "olive.onnx", beats)
    survey = (
        f'[[surveys]]\nname = "north grove"\nmodel = "{model}"\nvalues = {{ca = 2.5, cultivar = "manaki"}}'
    )
    with visiting(site, survey) as (_, visitor):
        form = visitor.get("/models/north%20grove")
        assert '<option value="Manaki" selected>' in form.html
        assert ("no better than its baseline" in form.text()) == (not beats)
        answer = visitor.submit(form.url).text(ANSWER)
        assert "is 25 % that incidence is above 0" in answer
        assert ("does not beat its baseline" in answer) == (not beats)


def test_installed_models_come_and_change_without_a_restart(site):
    with visiting(site) as (_, visitor):
        assert "no severity or survey model" in visitor.get("/models").text()
        (folder := load_config(site.config_path).models_dir).mkdir()
        survey_model(folder / "new.onnx")
        (folder / "broken.onnx").write_bytes(b"cut off")
        wait_until(lambda: "not a whole, self-contained" in visitor.get("/models").text())
        assert visitor.get("/models").links("/models/") == ["/models/new"]
        assert "Cultivar" in visitor.get("/models/new").text()
        severity_model(folder / "new.onnx")
        assert "Rain" in visitor.get("/models/new").text()
        assert [visitor.get(f"/models/{name}").status for name in ("broken", "other")] == [503, 404]


def test_a_mistaken_spray_is_taken_back(site, leafwatch):
    with visiting(site, SCAB) as (node, visitor):
        leafwatch("spray", "--config", site.config_path, "--at", "2026-05-03", "--product", "Right")
        page = visitor.submit("/log", disease="apple-scab", product="Wrong")
        newest = re.search('name="id" value="([^"]+)"', page.html)[1]
        page = visitor.submit("/log", id=newest)
        assert "Taken back" in page.text() and "Wrong" not in page.text('id="entries".*')
        assert [each["product"]["name"] for each in records(node, "spray")] == ["Right"]


def test_a_models_inputs_and_the_diarys_refusals_are_in_the_growers_language(site):
    crops = '[[crops]]\nname = "apple"\nblock = "a"\n[[crops]]\nname = "pear"\nblock = "b"\n'
    sections = blocks("a", "b"), crops, forecast(site) + '\nblock = "a"'
    with visiting(site, *sections, node='setting = "field"\nlanguage = "de"') as (_, visitor):
        form = visitor.get("/models/blast").text()
        assert "Woche des Jahres" in form and "Regen, letzte Woche (mm)" in form
        assert "Bonitierte Befallsstärke, letzte Woche" in form
        page = visitor.submit("/log", counted="apple-scab", block="b", found="1", seen="50")
        assert page.status == 400 and "Apfelschorf wird in b nicht" in page.text()
