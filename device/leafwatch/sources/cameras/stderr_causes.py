"""Says what another program complained of, in our words: its own may hold a password in any spelling."""

import re

_CAUSES = {
    rb"\b401\b|unauthori[sz]ed|authorization failed": "the login was refused; check the user and password",
    rb"\b403\b|forbidden": "access was refused; check what this user may do on the camera",
    rb"\b404\b": "the camera has no such address; check the path",
    rb"\b461\b": "the camera does not stream over TCP; turn that on, or use its snapshot address",
    rb"connection refused|no route to host|unreachable|n.t connect": "the camera cannot be reached",
    rb"not resolve|failed to resolve": "the camera's name cannot be found",
    rb"timed out|timeout": "the camera did not answer in time",
    rb"certificate": "a certificate is not trusted",
    rb"permission denied": "permission was denied; check the rights of the node's user",
    rb"read-only file system": "it tried to write where the service may not",
    rb"resource busy": "another program is using the camera",
    rb"no such (file|device)": "a file or device does not exist",
    rb"no space left": "the disk is full",
}


def likely_cause(stderr: bytes) -> str | None:
    found = (cause for sign, cause in _CAUSES.items() if re.search(sign, stderr, re.IGNORECASE))
    return next(found, None)
