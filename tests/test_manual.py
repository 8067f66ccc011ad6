"""The manual's links lead somewhere, its examples load, and its reference pages are current."""

import re
import shlex
from pathlib import Path

import click
import pytest

from leafwatch.base.settings import read_settings
from leafwatch.cli import main as leafwatch_main
from leafwatch.config.root import load_config
from leafwatch.sources.serial.profile import Profile
from leafwatch.tables.weather.profile import FileProfile
from leafwatch_train.commands import main as train_main
from tools import reference_tables

ROOT = Path(__file__).parents[1]
PAGES = sorted(page for pattern in ("*.md", "docs/*.md", "exports/*.md") for page in ROOT.glob(pattern))
PROGRAMS = {"leafwatch": leafwatch_main, "leafwatch-train": train_main}
FENCED = re.compile(r"^ *```(\w*)\n(.*?)```", re.DOTALL | re.MULTILINE)


def prose(page):
    return FENCED.sub("", page.read_text("utf-8"))


def examples(language):
    return [
        pytest.param(text, id=page.name)
        for page in PAGES
        for its_language, text in FENCED.findall(page.read_text("utf-8"))
        if its_language == language
    ]


def anchors(page):
    """As GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def resolves(folder, link):
    name, _, anchor = link.partition("#")
    return (folder / name).exists() and (not anchor or anchor in anchors(folder / name))


@pytest.mark.parametrize("page", PAGES, ids=lambda page: str(page.relative_to(ROOT)))
def test_relative_links_and_their_anchors_resolve(page):
    links = re.findall(r"\]\((?!https?:)([^)\s]+)\)", prose(page))
    links = [page.name + link if link.startswith("#") else link for link in links]
    assert [link for link in links if not resolves(page.parent, link)] == []


def test_pages_that_are_named_in_code_and_examples_exist():
    folders = ("device", "training", "tools", "tests", "examples", "systemd")
    suffixes = {".py", ".toml", ".html", ".yaml", ".conf", ".service", ".sh"}
    files = [file for folder in folders for file in (ROOT / folder).rglob("*") if file.suffix in suffixes]
    named = re.compile(r"docs/[\w-]+\.md(?:#[\w-]+)?")
    links = {link for file in [*files, *PAGES] for link in named.findall(file.read_text("utf-8"))}
    assert "docs/python.md" in links
    assert [link for link in links if not resolves(ROOT, link)] == []


@pytest.mark.parametrize("example", examples("toml"))
def test_toml_examples_load(example, tmp_path):
    path = tmp_path / "example.toml"
    if example.startswith("title"):
        path.write_text(example, "utf-8")
        assert Profile.load(str(path)).values
    elif "[columns]" in example:
        path.write_text(example, "utf-8")
        assert read_settings(path, FileProfile).columns
    else:
        node = "" if "[node]" in example else '[node]\nid = "example"\nsetting = "field"\n'
        path.write_text(node + example, "utf-8")
        assert load_config(path).node.id


@pytest.mark.parametrize("example", examples("sh"))
def test_commands_and_options_in_examples_exist(example):
    for program, rest in re.findall(
        r"(?<![\w=-])(leafwatch|leafwatch-train) +(?!leafwatch)([a-z].*)", example
    ):
        command, words = PROGRAMS[program], shlex.split(rest, comments=True)
        while isinstance(command, click.Group) and words and not words[0].startswith("-"):
            command = command.get_command(click.Context(command), words.pop(0))
        assert command, rest
        known = {name for each in command.params for name in (*each.opts, *each.secondary_opts)}
        assert {word for word in words if word.startswith("--")} <= known | {"--help"}, rest


def test_reference_pages_are_current():
    for path, text in reference_tables.pages().items():
        assert path.read_text("utf-8") == text, "run `python -m tools.reference_tables`"
