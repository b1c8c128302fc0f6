"""Downloads as behind a company's firewall: TLS with a private authority, a proxy, and Wikimedia's rule on contacts."""

import os
import subprocess
from base64 import b64encode
from unittest.mock import patch

import huggingface_hub
import pytest
import trustme

from corpusmill.errors import UserError
from support import services
from support.downloads import Downloads
from support.http import FileServer, Reply
from support.proxy import proxy_to

VARIABLES = ("REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE", "SSL_CERT_DIR")
DATA = {"data.jsonl": b"x" * 2000}


@pytest.fixture(scope="module")
def authority():
    return trustme.CA()


@pytest.fixture
def bundle(authority, tmp_path):
    """Nothing trusts it yet. A job changes the variables, and keeps the Hub's client."""
    (tmp_path / "authorities").mkdir()
    authority.cert_pem.write_to_path(file := tmp_path / "authorities/private.pem")
    with patch.dict(os.environ):
        for name in VARIABLES:
            os.environ.pop(name, None)
        huggingface_hub.close_session()
        yield file
    huggingface_hub.close_session()


@pytest.fixture
def server(authority):
    with FileServer(certificate=authority.issue_cert("127.0.0.1", "dumps.wikimedia.org", "hub.example")) as server:
        yield server


@pytest.fixture
def proxy(server, bundle):
    with proxy_to(server) as proxy:
        os.environ["HTTPS_PROXY"] = f"http://ada:secret@127.0.0.1:{proxy.server_port}"
        os.environ["REQUESTS_CA_BUNDLE"] = str(bundle)
        yield proxy


@pytest.mark.parametrize("variable", VARIABLES)
def test_any_one_variable_serves_the_listing_and_the_transfer(download, server, bundle, variable):
    if variable == "SSL_CERT_DIR":
        subprocess.run(["openssl", "rehash", bundle := bundle.parent], check=True)
    os.environ[variable] = str(bundle)
    assert download(**services.hub_dataset(server, DATA)) == DATA


def test_an_unknown_authority_is_refused_with_the_variable_to_set(download, server, bundle):
    source = services.hub_dataset(server, DATA)
    for settings in (source, {"urls": server.url("/data.jsonl")}):
        with pytest.raises(UserError, match=r"certificate.*REQUESTS_CA_BUNDLE"):
            download(**settings)
    assert not server.requests


def test_listings_and_transfers_go_through_the_proxy_with_its_login(download, server, proxy):
    assert download(**services.hub_dataset(server, DATA) | {"mirror": "https://hub.example"}) == DATA
    assert set(proxy.tunnels) == {("hub.example:443", f"Basic {b64encode(b'ada:secret').decode()}")}
    assert "secret" not in download.everything_written()


def test_a_broken_transfer_resumes_through_the_proxy(download, server, proxy):
    server.files["/book.txt"] = book = bytes(range(256)) * 8000
    server.script("/book.txt", Reply(cut=1_500_000))
    assert download(urls="https://hub.example/book.txt") == {"book.txt": book}
    assert server.requests[-1].headers["Range"]


@pytest.fixture
def wikimedia(server, proxy):
    """A source with the default mirror, which the proxy leads to the server."""
    return {name: value for name, value in services.legacy_dump(server, b"dump").items() if name != "mirror"}


def test_a_run_without_a_contact_for_wikimedia_is_warned_once(download, proxy, wikimedia):
    other = Downloads(download.folder, "other")
    assert download(**wikimedia) and other(**wikimedia)
    assert {host for host, _ in proxy.tunnels} == {"dumps.wikimedia.org:443"}
    (warning,) = {*download.ledger.warnings, *other.ledger.warnings}
    assert "network.contact" in warning


@pytest.mark.parametrize("guarded", ["", ".bz2"], ids=["the listing", "the files"])
def test_wikimedias_refusal_names_the_contact_which_then_lifts_it(download, server, wikimedia, guarded):
    def without_contact(request):
        return request.path.endswith(guarded) and "@" not in request.headers["User-Agent"] and Reply(status=403)

    server.rule = without_contact
    with pytest.raises(UserError, match=r"(?s)403.*network\.contact"):
        download(**wikimedia)
    assert download(**wikimedia, network={"contact": "ada@example.org"})
    assert not download.ledger.warnings


def test_a_mirror_needs_no_contact(download, server, bundle):
    os.environ["SSL_CERT_FILE"] = str(bundle)
    assert download(**services.legacy_dump(server, b"dump")) and not download.ledger.warnings
