from leafwatch.base.model_paths import find_model
from leafwatch.config.root import load_config
from leafwatch.sim.leaves import DRAWN_MODEL
from tests.site import folder_camera


def test_a_model_that_reads_frames_is_not_replaced_by_one_that_cannot(site, leafwatch):
    config = site.configure(folder_camera("symptoms"))
    refused = leafwatch("models", "install", DRAWN_MODEL, "--as", "symptoms", "--config", config)
    assert refused.exit_code == 1 and "--frames" in refused.stderr
    assert load_config(config).model_in_service("symptoms") == "symptoms"


def test_a_shipped_model_that_is_replaced_comes_back_by_the_printed_command(site, leafwatch):
    config = site.configure(folder_camera("olive"))
    installed = leafwatch("models", "install", DRAWN_MODEL, "--as", "olive", "--config", config)
    going_back = installed.stdout.partition("To go back: leafwatch ")[2].split()
    assert leafwatch(*going_back, "--config", config).exit_code == 0
    in_service = find_model(load_config(config).model_in_service("olive"))
    assert in_service.read_bytes() == find_model("olive").read_bytes()
