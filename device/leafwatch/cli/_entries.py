"""What `spray`, `stage` and `scout` share."""

import click

block_option = click.option("--block", help='Where, on a node with several blocks; or "all".')
crop_option = click.option("--crop", help='Which crop, where there are several; or "all".')
at_option = click.option(
    "--at",
    type=click.DateTime(["%Y-%m-%d", "%Y-%m-%d %H:%M", "%Y-%m-%dT%H:%M", "%Y-%m-%dT%H:%M:%S"]),
    metavar="TIME",
    help="When, in the node's zone, as in 2027-05-14 or '2027-05-14 07:30'. Default: now.",
)
