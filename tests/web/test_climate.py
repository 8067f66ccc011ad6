from datetime import date, timedelta

from leafwatch.node.logbook import log_stage
from tests.site import NOON, blocks, records, sensors
from tests.web.visitor import visiting

GREENHOUSE = 'timezone = "UTC"\nsetting = "greenhouse"'


def test_a_wet_night_leads_from_now_to_the_report_and_an_empty_compartment_stays_silent(site):
    air = "[[sensors]]" + sensors(site.bus.port, every_s=3600).split("[[sensors]]")[2]
    sections = blocks("east", "spare"), '[[crops]]\nname = "lettuce"', f'{air}block = ["east", "spare"]'
    evening = NOON + timedelta(hours=6)
    with visiting(site, *sections, node=GREENHOUSE, start=evening) as (node, visitor):
        for block, stage in [("east", "planted"), ("spare", "empty")]:
            log_stage(node.config, node.store, evening, date(2026, 5, 1), stage, None, block)
        node.recompute()
        site.wait(hours=15, minutes=5)
        now, report = visitor.get("/"), visitor.get("/climate?block=east")
        assert now.headline == report.headline == "Dry the house: water condenses on the crop"
        assert set(now.links("/climate")) == {"/climate?block=east"}
        night = node.status.current.block("east").assessment.climate.last_night
        assert report.html.count('<td class="dew">') == night.dew_h >= 10
        assert "There is no report" in visitor.get("/climate?block=spare").text()
        assert {each["block"] for each in records(node, "alert")} == {"east"}
        assert [(each["time"][11:13], each["actions"][0]) for each in records(node, "notice")] == [
            ("07", "climate")
        ]
