"""`leafwatch run`: the daemon."""

import logging
import os
import signal
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

import click

from leafwatch.base.console import config_option, stop_on

if TYPE_CHECKING:
    from leafwatch.web.server import PageServer


@click.command()
@config_option
@click.option("--once", is_flag=True, help="Read every sensor and camera once, send what waits, and end.")
@click.option("--test-alert", is_flag=True, help="Begin with a test alert.")
@click.option("--verbose", "-v", is_flag=True, help="Log more.")
@click.option(
    "--set-up-at",
    metavar="ADDRESS:PORT",
    default="0.0.0.0:8080",
    show_default=True,
    help="Where a node that has no settings yet waits for a phone.",
)
def run(config_path: Path, once: bool, test_alert: bool, verbose: bool, set_up_at: str) -> None:
    """Run the node. It takes up new settings when their file changes, and on SIGHUP.

    If the file does not exist yet, it prints an address and a code, with which a phone sets it up.
    """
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
            if (web := node.config.web) and web.wait_for_phone_s:
                from leafwatch.web.server import wait_for_phone

                wait_for_phone(node, web, stop)
        return
    asked_to_reload = stop_on(signal.SIGHUP)
    make_page = cache(_page)
    if not os.path.lexists(config_path) and os.access(config_path.parent, os.W_OK):
        from leafwatch.web.set_up import set_up

        set_up(config_path, make_page(), set_up_at, stop)
        if stop.is_set():
            return
    with Daemon(config_path, make_page) as daemon:
        if test_alert:
            daemon.node.send_test_alert()
        daemon.run(stop, asked_to_reload)


def _page() -> "PageServer":
    from leafwatch.web.server import PageServer

    return PageServer()
