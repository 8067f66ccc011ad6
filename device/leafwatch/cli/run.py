"""`leafwatch run`: the daemon."""

import logging
import os
import signal
from contextlib import ExitStack
from pathlib import Path

import click

from leafwatch.base.console import config_option, stop_on


@click.command()
@config_option
@click.option("--once", is_flag=True, help="Read every sensor and camera once, send what waits, and end.")
@click.option("--test-alert", is_flag=True, help="Begin with a test alert.")
@click.option("--verbose", "-v", is_flag=True, help="Log more.")
def run(config_path: Path, once: bool, test_alert: bool, verbose: bool) -> None:
    """Run the node."""
    from leafwatch.base.credentials import PublicFormatter
    from leafwatch.config.root import load_config
    from leafwatch.node.node import Node

    config = load_config(config_path)
    # The journal adds a time of its own.
    stamp = "" if "JOURNAL_STREAM" in os.environ else "%(asctime)s "
    (handler := logging.StreamHandler()).setFormatter(PublicFormatter(f"{stamp}%(levelname)s %(message)s"))
    logging.basicConfig(handlers=[handler])
    logging.getLogger("leafwatch").setLevel(logging.DEBUG if verbose else logging.INFO)
    stop = stop_on(signal.SIGINT, signal.SIGTERM)
    with Node(config, on_timer=once) as node, ExitStack() as stack:
        if once:
            node.run_once(stop, test_alert)
            return
        if config.web:
            from leafwatch.web.server import serving

            stack.enter_context(serving(node))
        node.run(stop, test_alert)
