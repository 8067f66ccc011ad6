"""Network requests under one deadline and a size limit.

A socket's own timeouts start again with each byte, so a server that trickles would never meet them.
"""

import asyncio
import logging
import ssl
from collections.abc import Awaitable
from functools import cache
from typing import TYPE_CHECKING, TypeVar

from leafwatch.base.tls import client_context

if TYPE_CHECKING:
    import httpx

T = TypeVar("T")

# They log each URL, which may hold a password or a key.
for _library in ("httpx", "httpcore"):
    logging.getLogger(_library).setLevel(logging.WARNING)


class TooLargeError(Exception):
    pass


@cache
def system_tls() -> ssl.SSLContext:
    """The context is made once, since reading the system's authorities takes longer than a request."""
    return client_context()


def within_deadline(deadline_s: float, requests: Awaitable[T]) -> T:
    """Raises TimeoutError, or what `requests` raises."""
    # Not asyncio.run, which would wait for a name lookup that hangs.
    loop = asyncio.new_event_loop()
    try:
        return loop.run_until_complete(asyncio.wait_for(requests, deadline_s))
    except asyncio.TimeoutError:
        raise TimeoutError from None
    finally:
        loop.run_until_complete(loop.shutdown_asyncgens())
        loop.close()


async def read_at_most(response: "httpx.Response", largest_bytes: int) -> bytes:
    if int(response.headers.get("Content-Length", 0)) > largest_bytes:
        raise TooLargeError
    body = bytearray()
    async for piece in response.aiter_bytes():
        body += piece
        if len(body) > largest_bytes:
            raise TooLargeError
    return bytes(body)


def system_error(error: BaseException) -> OSError:
    """What lies under httpx's error: a certificate, a name lookup or a socket."""
    found = OSError()
    cause: BaseException | None = error
    while cause:
        if isinstance(cause, ssl.SSLCertVerificationError):
            return cause
        found = cause if isinstance(cause, OSError) else found
        cause = cause.__cause__ or cause.__context__
    return found
