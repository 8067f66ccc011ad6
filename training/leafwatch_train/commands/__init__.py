"""The `leafwatch-train` command: a module per job."""

from leafwatch.base.console import Commands

main = Commands(__name__, help="Train a model for a Leafwatch node, and report how good it is.")
