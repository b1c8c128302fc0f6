"""The authorities that TLS connections trust."""

import os
from pathlib import Path

#: `requests` reads the first two, and the Hugging Face client the others.
_VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")


def share_bundle() -> None:
    """Give every client in this process the first bundle that the environment names, and that is there."""
    named = filter(None, map(os.environ.get, _VARIABLES))
    if not (bundle := next(filter(os.path.exists, named), None)):
        return
    os.environ["REQUESTS_CA_BUNDLE"] = bundle
    if Path(bundle).is_dir():
        os.environ.pop("SSL_CERT_FILE", None)
        os.environ["SSL_CERT_DIR"] = bundle
    else:
        os.environ["SSL_CERT_FILE"] = bundle
