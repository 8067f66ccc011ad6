"""The `leafwatch` command: a module per subcommand."""

from leafwatch.base.console import Commands

main = Commands(__name__, help="Watch a crop for infection weather and for disease on its leaves.")
