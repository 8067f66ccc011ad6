"""Runs the examples of docs/python.md in order, on synthetic files."""

from tests import needs

needs.library("sklearn")

import json
import re
from datetime import datetime, timedelta, timezone
from pathlib import Path

import joblib
import numpy as np
import pandas as pd
import pytest

from leafwatch import api
from leafwatch.sim.leaves import draw_leaf
from leafwatch.sim.weather import synthetic_weather
from leafwatch_train.survey.synthetic import TARGET, write_synthetic_survey

MANUAL = Path(__file__).parents[2] / "docs" / "python.md"


def write_station_and_scouting():
    random, weather, scouting = np.random.default_rng(0), [], []
    for year in (2021, 2022, 2023):
        first = datetime(year, 6, 1, tzinfo=timezone.utc)
        for time in (first + timedelta(hours=at) for at in range(24 * 7 * 13)):
            air = synthetic_weather(time)
            rain_mm = round(random.exponential(2), 1) * (time.hour == 3)
            weather.append(
                (f"{time:%F %R}", air["air_temp_c"], air["rh_pct"], rain_mm, int(air["rh_pct"] > 88))
            )
        scouting += [
            (f"{first + timedelta(weeks=week):%F}", 3 * week + random.random()) for week in range(1, 13)
        ]
    years = pd.DataFrame(weather, columns=["time (UTC)", "air_temp_c", "RH", "Rain (mm)", "Leaf wetness"])
    years.to_csv("years.csv", index=False)
    station = years.rename(columns={"time (UTC)": "time", "air_temp_c": "Temp"})
    station.head(24 * 16).to_csv("station.csv", index=False)
    pd.DataFrame(scouting, columns=["Date", "blight %"]).to_csv("scouting.csv", index=False)


@pytest.fixture(scope="module")
def made(tmp_path_factory):
    """What the examples leave in their variables."""
    folder, names = tmp_path_factory.mktemp("notebook"), {}
    with pytest.MonkeyPatch.context() as patch, joblib.parallel_config("sequential"):
        patch.chdir(folder)
        write_station_and_scouting()
        orchards = pd.read_csv(write_synthetic_survey(folder / "orchards.csv", seed=100))
        orchards.rename(columns={TARGET: "incidence"}).to_csv("orchards.csv", index=False)
        for label in ("healthy", "scab"):
            (folder / "photos" / label).mkdir(parents=True)
            for seed in range(12):
                (folder / "photos" / label / f"{seed}.jpg").write_bytes(draw_leaf(label, seed))
        for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(encoding="utf-8"), re.DOTALL):
            exec(example, names)
    return names | {"folder": folder}


def test_a_replay_is_the_commands_and_a_frames_is_its_files(made, leafwatch):
    options = (
        "--timezone",
        "Europe/Zurich",
        "--column",
        "Temp=air_temp_c:C",
        "--disease",
        "apple-scab",
        "--json",
    )
    lines = map(json.loads, leafwatch("replay", made["folder"] / "station.csv", *options).stdout.splitlines())
    times = [pd.Timestamp(line["time"]) for line in lines if line["type"] == "infection"]
    from_frame = api.replay(made["hours"].set_index("time"), diseases="apple-scab")
    assert [pd.Timestamp(each["time"]) for each in from_frame.infections] == times != []
    assert set(made["infections"].cover) > {"unprotected"}
    assert made["warmer"].hours[0]["air_temp_c"] == pytest.approx(made["season"].hours[0]["air_temp_c"] + 2)


def test_photos_come_as_rows_with_a_page(made):
    assert (len(made["photos"]), len(made["folders"])) == (24, 2)
    assert (made["folder"] / "round.html").exists()


def test_a_frame_is_scored_as_its_file_is(made, leafwatch):
    lines = leafwatch(
        "predict", "--json", "--model", made["folder"] / "rot.onnx", made["folder"] / "orchards.csv"
    )
    assert made["scores"].probability.tolist() == [
        json.loads(line)["probability"] for line in lines.stdout.splitlines()
    ]
    assert made["survey"].figures["provenance"]["command"].startswith("train_survey(<a data frame")


@pytest.mark.parametrize("option", [{"units": "imperial"}, {"latitude": 120}, {"setting": "tunnel"}])
def test_a_replay_checks_its_options(option):
    with pytest.raises(api.LeafwatchError, match=f"{next(iter(option))} is .*; give"):
        api.replay("station.csv", **option)


def test_the_other_trainers_learn_what_was_planted(made):
    assert made["forecasts"].value.tolist()[1:12] == pytest.approx(range(6, 39, 3), abs=3)
    assert made["wetness"].figures["cross_validation"]["rh-calibrated"]["accuracy"] > 0.98


def test_the_leaf_trainer_takes_a_frame_of_labels_and_checks_its_options(made):
    figures = made["leaves"].figures
    assert (set(figures["scores"]["classes"]), figures["provenance"]["seed"]) == ({"healthy", "scab"}, 0)
    assert figures["provenance"]["command"].startswith("train_leaf('photos'")
    with pytest.raises(api.LeafwatchError, match="--epochs"):
        made["train"].train_leaf(made["folder"] / "photos", made["folder"] / "a.onnx", epochs=0)


def test_a_frames_days_stay_days(tmp_path):
    table = api.read_table(pd.DataFrame({"day": pd.to_datetime(["2024-05-01", None]), "n": [1.5, 2]}))
    assert (table.text("day"), table.numbers("n").tolist()) == (["2024-05-01", None], [1.5, 2])
