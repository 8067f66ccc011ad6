"""The TLS settings of every connection that the node opens."""

import ssl
from pathlib import Path


def client_context(
    ca_file: Path | None = None, cert_file: Path | None = None, key_file: Path | None = None
) -> ssl.SSLContext:
    """Verifies the chain and the host name. Raises OSError if a file cannot be used."""
    context = ssl.create_default_context(cafile=ca_file)
    # Python 3.13 also demands extensions that home-made certificates, as in mosquitto-tls(7), lack.
    context.verify_flags &= ~ssl.VERIFY_X509_STRICT
    if cert_file:
        context.load_cert_chain(cert_file, key_file)
    return context
