"""A scripted ATMOS 41, with made-up values in its documented pages."""

from leafwatch.sources.serial.sdi12 import crc_characters
from tests.sources.serial.rig import Script

ATMOS_41_PAGES = [
    b"+312+0.017+0+0",
    b"+1.25+271.4+3.10",
    b"+22.9+1.42+98.76+0.51+23.4",
    b"-0.4+1.1+0",
    b"+0.03-1.25+3.10",
]


def with_crc(line):
    return line + crc_characters(line) + b"\r\n"


def atmos_41():
    pages = {b"0D%d!" % number: with_crc(b"0" + page) for number, page in enumerate(ATMOS_41_PAGES)}
    return Script(
        {b"0!": b"0\r\n", b"0I!": b"013METER   AT41G2608A41G2S01\r\n", b"0CC!": b"000018\r\n", **pages}
    )
