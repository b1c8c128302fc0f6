"""Rank files, against tiktoken itself."""

import hashlib
import json
import random
from base64 import b64encode

import pytest
import tiktoken
from tiktoken_ext import openai_public
from tokenizer.staged import Staged, loaded, made_up_texts, reference_ids, rows

from corpusmill.errors import UserError
from corpusmill.tokenizer import known_ranks
from corpusmill.tokenizer.choice import awkward_texts
from corpusmill.tokenizer.split_patterns import NAMED, O200K, checked_pattern

ENCODINGS = {"gpt2": "r50k_base", "gpt4": "cl100k_base", "o200k": "o200k_base"}
LETTERS = "abT 1\n"


def made_up_ranks():
    """In random order, so that tokens come before their parts, and some cannot be reached by merging."""
    rng = random.Random(0)
    words = ["".join(rng.choices(LETTERS, k=rng.randint(2, 5))) for _ in range(900)] + [
        "\n ",
        "水",
        " the",
        "²",
        "²a",
        "\u200d",
    ]
    tokens = [*(bytes([byte]) for byte in range(256)), *dict.fromkeys(word.encode() for word in words)]
    return {token: rank for rank, token in enumerate(tokens)}


RANKS = made_up_ranks()
LINES = [f"{b64encode(token).decode()} {rank}" for token, rank in RANKS.items()]
TEXTS = [
    *awkward_texts(300, 1, ["<|endoftext|>"]),
    *made_up_texts(400, 60, letters=LETTERS),
    *(token.decode() for token in list(RANKS)[256:]),
]


def rank_file(folder, lines=LINES, name="mine.tiktoken", ending="\n", encoding="utf-8"):
    (folder / name).write_bytes("".join(line + ending for line in lines).encode(encoding))
    return folder / name


def tiktoken_ids(pattern, ranks=RANKS):
    encoding = tiktoken.Encoding("test", pat_str=pattern, mergeable_ranks=ranks, special_tokens={})
    return list(map(encoding.encode_ordinary, TEXTS))


@pytest.fixture
def published(monkeypatch):
    """tiktoken's description of an encoding, with the file's checksum in place of its ranks."""
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda url, expected_hash: expected_hash)
    return lambda name: openai_public.ENCODING_CONSTRUCTORS[name]()


@pytest.mark.parametrize("name", ENCODINGS)
def test_the_named_patterns_give_tiktokens_ids_through_the_fast_encoder(tmp_path, published, name):
    staged, encoder = loaded(tmp_path, rank_file(tmp_path), split_pattern=name)
    expected = tiktoken_ids(published(ENCODINGS[name])["pat_str"])
    assert encoder.name == "gigatoken"
    assert rows(encoder.encode(TEXTS)) == reference_ids(staged.file, TEXTS) == expected


@pytest.mark.parametrize("pattern", [r" ?\S+|\s", r"\w+|\s+|[^\w\s]+", r"\\w|\w+|\W"])
def test_a_regex_gives_tiktokens_ids(tmp_path, pattern):
    _, encoder = loaded(tmp_path, rank_file(tmp_path), split_pattern=pattern)
    assert rows(encoder.encode(TEXTS)) == tiktoken_ids(pattern)


@pytest.mark.parametrize("pattern", [r"[[:alpha:]]+|\s|\S", r"\b\w+|\s|\S"])
def test_a_regex_that_tiktoken_reads_otherwise_is_refused(tmp_path, pattern):
    with pytest.raises(UserError, match="tiktoken and `tokenizers` read differently"):
        loaded(tmp_path, rank_file(tmp_path), split_pattern=pattern)


@pytest.mark.parametrize("known", known_ranks.OPENAI, ids=lambda known: known.name)
def test_the_known_encodings_are_as_tiktoken_describes_them(published, known):
    theirs = published(known.name)
    assert known.sha256 == theirs["mergeable_ranks"]
    assert {token: index for index, token in known.special_tokens.items()} == theirs["special_tokens"]
    assert known.pattern == NAMED[checked_pattern(theirs["pat_str"])]


@pytest.fixture
def well_known(tmp_path, monkeypatch):
    """The made-up ranks count as well known, with special tokens that leave gaps."""
    sha256 = hashlib.sha256(rank_file(tmp_path, name="original").read_bytes()).hexdigest()
    special = {len(RANKS) + 1: "<|endoftext|>", len(RANKS) + 9: "<|last|>"}
    monkeypatch.setattr(known_ranks, "KNOWN", [known_ranks.KnownRanks("mill_base", sha256, O200K, special)])


@pytest.mark.parametrize(
    "form",
    [
        {"name": "tokenizer.model"},
        {"name": "9b5ad71b", "ending": "\r\n", "encoding": "utf-8-sig"},
        {"lines": ["", *(line.replace(" ", "\t") + " " for line in reversed(LINES))], "ending": "\n\n"},
    ],
)
def test_a_known_file_needs_no_settings_however_it_is_named_and_saved(tmp_path, well_known, form):
    staged, encoder = loaded(tmp_path, rank_file(tmp_path, **form), special_tokens=["<mine>"])
    assert (encoder.eod_id, encoder.token_id("<mine>")) == (len(RANKS) + 1, len(RANKS) + 10)
    assert rows(encoder.encode(TEXTS)) == tiktoken_ids(O200K)
    assert not staged.project.ledger("load_tokenizer").warnings


def test_another_pattern_for_a_known_file_is_used_with_a_warning(tmp_path, well_known):
    staged, _ = loaded(tmp_path, rank_file(tmp_path), split_pattern="gpt2")
    assert "is mill_base, which has another pattern" in staged.project.ledger("load_tokenizer").warnings[0]


@pytest.mark.parametrize(
    ("settings", "offset", "warnings"),
    [({}, 0, 1), ({"eod_token": "<end>"}, 0, 0), ({"special_tokens": ["<|begin_of_text|>", "<|end_of_text|>"]}, 1, 0)],
)
def test_the_special_tokens_of_an_unknown_file_follow_its_last_rank(tmp_path, settings, offset, warnings):
    with_gaps = [*LINES[:300], *LINES[310:], f"= {len(LINES)}"]
    rank_file(tmp_path, with_gaps)
    staged, encoder = loaded(tmp_path / "out", tmp_path, split_pattern="o200k", **settings)
    assert (encoder.name, encoder.eod_id) == ("gigatoken", len(LINES) + 1 + offset)
    assert len(staged.project.ledger("load_tokenizer").warnings) == warnings
    kept = {token: rank for token, rank in RANKS.items() if not 300 <= rank < 310}
    assert rows(encoder.encode(TEXTS)) == tiktoken_ids(O200K, kept)


def test_the_files_beside_it_name_its_special_tokens(tmp_path):
    saved = {"added_tokens_decoder": {"5000": {"content": "[END]", "special": True}}, "eos_token": "[END]"}
    (tmp_path / "tokenizer_config.json").write_text(json.dumps(saved))
    _, encoder = loaded(tmp_path / "out", rank_file(tmp_path), split_pattern="gpt2")
    assert (encoder.eod_id, encoder.vocab_size) == (5000, 5001)


@pytest.mark.parametrize(
    ("lines", "message"),
    [
        (LINES, "Set `tokenizer.split_pattern` to the one that it was trained with"),
        ([*LINES[:300], "", "YWJ"], "line 302: 'YWJ' is not a token in Base64"),
        ([*LINES[:300], "YW*j 300"], "line 301: "),
        ([*LINES[:300], "YWJj -1"], "line 301: "),
        ([*LINES[:300], "AA== 300"], "line 301: its token is on line 1 too"),
        ([*LINES[:300], "enp6 7"], "line 301: its rank, 7, is on line 8 too"),
        ([*LINES[:300], "enp6 300301302"], "line 301: its rank, 300301302, is far past"),
        (LINES[:200], "no token for the byte 0xC8"),
        ([], "no token for the byte 0x00"),
        (["version https://git-lfs.github.com/spec/v1"], "line 1: .* Git LFS pointer"),
    ],
    ids=range(10),
)
def test_refusals_come_before_any_job_and_name_the_line(tmp_path, lines, message):
    staged = Staged(tmp_path, {"text": ["x"]}, {"load": str(rank_file(tmp_path, lines))})
    with pytest.raises(UserError, match=f"mine.tiktoken.*{message}"):
        staged.check()


def test_the_name_of_an_encoding_leads_to_its_file(tmp_path):
    with pytest.raises(UserError, match=r"Download https://\S+/cl100k_base.tiktoken"):
        Staged(tmp_path, {"text": ["x"]}, {"load": "cl100k_base"}).check()
