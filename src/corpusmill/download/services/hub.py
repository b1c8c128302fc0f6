"""`hub`: the files of a Hugging Face dataset at one commit.

`huggingface_hub` resolves, lists and signs in. The bytes come through our own fetcher, with its limits and receipts.
"""

import re
from collections.abc import Callable
from fnmatch import fnmatchcase
from glob import has_magic
from typing import Any, TypeVar

import huggingface_hub
from huggingface_hub.errors import HfHubHTTPError

from corpusmill.base.addresses import shown
from corpusmill.config import Source
from corpusmill.download.cache import pinned
from corpusmill.download.cards import CARD, Card, read_card
from corpusmill.download.facts import Provenance
from corpusmill.download.fetcher import Fetcher
from corpusmill.download.held_out import held_out_among, not_asked_for
from corpusmill.download.receipt import Lack
from corpusmill.download.remote import Checksum, Failure, Remote, RemoteFiles, Unreachable
from corpusmill.download.settings import HubDataset
from corpusmill.download.web import refusal, root_cause, user_agent
from corpusmill.errors import UserError

T = TypeVar("T")
_ENDINGS = {
    "parquet": "parquet",
    "jsonl": "jsonl|ndjson|json",
    "csv": "csv|tsv",
    "wet": "wet",
    "warc": "warc",
    "html": "x?html?",
    "arrow": "arrow|feather",
    "pdf": "pdf",
    "docx": "docx",
    "auto": r"\w+",
    "wikipedia": r"xml(-p\d+p\d+)?",
}
_HOUSEKEEPING = re.compile(r"(^|/)(\.|(dataset_infos?|state)\.json$|(readme|licen[cs]e|requirements)\b)", re.IGNORECASE)
_ACCESS = "Check `hub.dataset` and `hub.revision`. For a private or gated dataset, accept its terms and set HF_TOKEN."
_LATER = "Run again later, or check `mirror` and the network."


def list_files(source: Source, hub: HubDataset, fetcher: Fetcher) -> RemoteFiles:
    _prepare_client(source.network.timeout_seconds)
    api = huggingface_hub.HfApi(endpoint=source.mirror, headers={"user-agent": user_agent(source.network)})

    def ask(call: Callable[[], T]) -> T:
        try:
            return fetcher.persist(api.endpoint, lambda: _explained(call))
        except Failure as failure:
            fix = _ACCESS if failure.status in (401, 403, 404) else _LATER
            raise UserError(f"Cannot list the dataset {hub.dataset} at {hub.revision}: {failure}. {fix}") from None

    def look_up() -> dict[str, Any]:
        commit = ask(lambda: api.dataset_info(hub.dataset, revision=hub.revision, expand=["sha"]).sha)
        tree = ask(lambda: list(api.list_repo_tree(hub.dataset, repo_type="dataset", revision=commit, recursive=True)))
        files = (file for file in tree if isinstance(file, huggingface_hub.RepoFile))
        return {"commit": commit, "files": {file.path: [file.size, *_checksum(file)] for file in files}}

    snapshot = pinned(fetcher.pin(f"{hub.dataset}@{hub.revision}"), look_up)
    commit = snapshot["commit"]
    token = huggingface_hub.get_token()
    headers = {"Authorization": f"Bearer {token}"} if token else {}

    def remote(path: str) -> Remote:
        size, algorithm, digest = snapshot["files"][path]
        url = huggingface_hub.hf_hub_url(hub.dataset, path, repo_type="dataset", revision=commit, endpoint=api.endpoint)
        # A gated dataset shows asterisks for checksums until its terms are accepted.
        checksum = Checksum(algorithm, digest) if digest.isalnum() else None
        # Keyed by content, so that a later commit fetches only the files that changed.
        return Remote(path, url, f"{path} {digest if checksum else commit}", size, checksum)

    paths = sorted(snapshot["files"])
    by_pattern = _choose(paths, hub, source.format)
    has_card = CARD in paths and remote(CARD).size
    card = _fetch_card(remote(CARD), headers, fetcher) if has_card else Card()
    splits = held_out_among(paths, source, card)
    wanted: set[str] = set()
    for pattern, matches in by_pattern.items():
        glob = pattern if has_magic(pattern) else _inside(pattern)
        held_out = {} if pattern in paths else not_asked_for(glob, matches, splits, card)
        wanted.update(path for path in matches if path not in held_out)
    left_out = set().union(*by_pattern.values()) - wanted
    return RemoteFiles(
        list(map(remote, sorted(wanted))),
        Provenance(dataset=hub.dataset, revision=hub.revision, commit=commit),
        headers=headers,
        held_out={path: splits[path] for path in sorted(left_out)},
        advice="HTTP 401 and 403 mean a private or gated dataset: accept its terms and set HF_TOKEN.",
    )


def _fetch_card(readme: Remote, headers: dict[str, str], fetcher: Fetcher) -> Card:
    (outcome,) = fetcher.fetch_all(RemoteFiles([readme], headers=headers))
    if not outcome.payload:
        fix = _ACCESS if outcome.lack is Lack.DEAD else _LATER
        raise UserError(f"Cannot fetch {shown(readme.url)}, which names the splits: {outcome.reason}. {fix}")
    return read_card(outcome.payload.path) or Card()


def _prepare_client(timeout_seconds: float) -> None:
    # With telemetry on, the client also calls huggingface.co when the source names a mirror.
    huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY = True
    # Its warnings quote whole URLs, with a mirror's login.
    huggingface_hub.logging.set_verbosity_error()
    # It asks for listings with no time-out, so one is set on each request as it leaves.
    timeout = dict.fromkeys(("connect", "read", "write", "pool"), timeout_seconds)
    usual = huggingface_hub.get_session()
    hooks = [*usual.event_hooks["request"], lambda request: request.extensions.update(timeout=timeout)]
    huggingface_hub.set_client_factory(lambda: type(usual)(event_hooks={"request": hooks}, follow_redirects=True))


def _checksum(file: huggingface_hub.RepoFile) -> Checksum:
    return Checksum("sha256", file.lfs.sha256) if file.lfs else Checksum("git", file.blob_id)


def _explained(call: Callable[[], T]) -> T:
    try:
        return call()
    except HfHubHTTPError as error:
        raise refusal(error.response.status_code, error.response.headers) from None
    except (ValueError, LookupError, TypeError):
        raise Failure("the answer is not the Hub's") from None
    except Exception as error:  # Which HTTP library raises here depends on the version of `huggingface_hub`.
        raise Unreachable(f"no answer ({root_cause(error)})") from None


def _choose(paths: list[str], hub: HubDataset, source_format: str) -> dict[str, list[str]]:
    """The files that each entry of `hub.files` covers."""

    def refuse(problem: str) -> UserError:
        present = ", ".join([path for path in paths if not _HOUSEKEEPING.search(path)][:8]) or "nothing"
        return UserError(f"{hub.dataset} has no file that {problem}. Set `hub.files` and `format` to suit: {present}.")

    if not hub.files:
        suits = re.compile(rf"\.({_ENDINGS.get(source_format, 'txt|epub')}|tar|tgz|zip)(\.(gz|bz2|xz|zstd?))?$", re.I)
        chosen = [path for path in paths if suits.search(path) and not _HOUSEKEEPING.search(path)]
        if not chosen:
            raise refuse(f"looks like `format: {source_format}`")
        return {"*": chosen}
    matched = {}
    for pattern in hub.files:
        forms = (pattern, pattern.replace("**/", ""), _inside(pattern))
        matches = [path for path in paths if path == pattern or any(fnmatchcase(path, form) for form in forms)]
        if not matches:
            raise refuse(f"matches {pattern!r}")
        matched[pattern] = matches
    return matched


def _inside(folder: str) -> str:
    return folder.rstrip("/") + "/*"
