"""`leafwatch run`: the daemon."""

import logging
import os
import signal
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwatch.base.console import config_option, stop_on

if TYPE_CHECKING:
    from leafwatch.node.daemon import Page


@click.command()
@config_option
@click.option("--once", is_flag=True, help="Read every sensor and camera once, send what waits, and end.")
@click.option("--test-alert", is_flag=True, help="Begin with a test alert.")
@click.option("--verbose", "-v", is_flag=True, help="Log more.")
def run(config_path: Path, once: bool, test_alert: bool, verbose: bool) -> None:
    """Run the node. It takes up new settings when their file changes, and on SIGHUP."""
    from leafwatch.base.credentials import PublicFormatter
    from leafwatch.config.root import load_config
    from leafwatch.node.daemon import Daemon
    from leafwatch.node.node import Node

    # The journal adds a time of its own.
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    (handler := logging.StreamHandler()).setFormatter(PublicFormatter(f"{stamp}%(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("leafwatch").setLevel(logging.DEBUG if verbose else logging.INFO)
    stop = stop_on(signal.SIGINT, signal.SIGTERM)
    if once:
        with Node(load_config(config_path), on_timer=True) as node:
            node.run_once(stop, test_alert)
        return
    asked_to_reload = stop_on(signal.SIGHUP)
    with Daemon(config_path, _page) as daemon:
        if test_alert:
            daemon.node.send_test_alert()
        daemon.run(stop, asked_to_reload)


def _page() -> "Page":
    from leafwatch.web.server import PageServer

    return PageServer()
