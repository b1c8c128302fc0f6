"""What all HTTP clients of a job share: the authorities that they trust, and how the Hub's failures are told."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from corpusmill.errors import UserError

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


@contextmanager
def asking_the_hub(name: str, place: str = "") -> Iterator[None]:
    """A context for fetching a model or a tokenizer, in which any failure becomes a message about `name`."""
    from huggingface_hub.utils.tqdm import disable_progress_bars

    share_bundle()
    try:
        with disable_progress_bars():
            yield
    except Exception as error:  # The client passes on its HTTP library's errors beside its own.
        reason = str(error).strip().partition("\n")[0]
        raise UserError(
            f"{place}{name} is no file or folder here, and the Hugging Face Hub did not give it ({reason}). Check the "
            "spelling, set HF_TOKEN for a gated model, or download it and give its path."
        ) from error
