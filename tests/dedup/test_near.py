from collections import Counter, defaultdict

import numpy as np
import pytest

from corpusmill.dedup.clusters import join
from corpusmill.reading.books.gutenberg import read_book
from support.cleaning import PROSE, Run, planted_pair, random_words
from support.data import shared_data
from support.project import Folder, write_jsonl


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def near(folder, documents, dedup=None, **options):
    return Run(folder, documents, clean={"preset": "none"}, dedup={"method": "near"} | (dedup or {}), **options)


def edited(rng, words, share, replacement="edit"):
    return [replacement if rng.random() < share else word for word in words]


def test_of_long_texts_from_one_word_list_only_the_edit_goes(tmp_path, rng):
    first, second = (random_words(rng, 100_000, vocabulary=300) for _ in range(2))
    texts = [" ".join(words) for words in (first, second, edited(rng, first, 0.01))]
    assert near(tmp_path, {"web": texts}).verdicts() == ["kept", "kept", "near_duplicate"]


@pytest.mark.parametrize(("first", "letters"), [(0x4E00, 300), (0x0E01, 12)], ids=["Han", "Thai"])
def test_scripts_without_spaces(tmp_path, rng, first, letters):
    one, other = (list(map(chr, first + rng.integers(letters, size=100_000))) for _ in range(2))
    texts = ["".join(text) for text in (one, other, [chr(first), *edited(rng, one, 0.002, "")])]
    assert near(tmp_path, {"web": texts}).verdicts() == ["kept", "kept", "near_duplicate"]


def test_planted_pairs(tmp_path, rng):
    pairs = [planted_pair(rng, similarity, words=200) for similarity in (0.9, 0.5) for _ in range(300)]
    run = near(tmp_path, {"first": [pair[0] for pair in pairs], "web": [pair[1] for pair in pairs]})
    assert set(run.verdicts("first")) == {"kept"}
    assert run.verdicts() == ["near_duplicate"] * 300 + ["kept"] * 300
    assert run.gave_way_to("web", 7) == ("first", 7)


def test_the_threshold_moves_the_line(tmp_path, rng):
    texts = [*planted_pair(rng, 0.8), *planted_pair(rng, 0.99)]
    assert near(tmp_path, {"web": texts}, {"threshold": 0.93}).verdicts() == ["kept"] * 3 + ["near_duplicate"]


def test_case_and_punctuation_do_not_count_and_texts_without_a_shingle_match_nothing(tmp_path):
    texts = [PROSE, PROSE.upper().replace(" ", " -\n"), PROSE, "Yes.", "No.", "!!!", "???"]
    assert near(tmp_path, {"web": texts}).verdicts() == ["kept", "near_duplicate", "duplicate"] + ["kept"] * 4


def test_shared_boilerplate_joins_nothing_and_hides_no_copy(tmp_path, rng):
    boilerplate = random_words(rng, 300)
    pages = [boilerplate + random_words(rng, 200) for _ in range(300)]
    texts = [" ".join(words) for words in pages + [[*page, "edit"] for page in pages[100:150]]]
    assert near(tmp_path, {"web": texts}).verdicts() == ["kept"] * 300 + ["near_duplicate"] * 50


def test_a_chain_of_small_edits_does_not_collapse(tmp_path, rng):
    words = random_words(rng, 2000)
    run = near(tmp_path, {"web": [" ".join(words[start : start + 500]) for start in range(0, 1500, 20)]})
    distances = [row - run.gave_way_to("web", row)[1] for row, it in enumerate(run.verdicts()) if it != "kept"]
    assert len(distances) > 50
    # Seven steps apart, the similarity is 0.56.
    assert max(distances) < 7


def test_a_document_goes_only_for_one_that_stays():
    rows, winners = join([(1, 0), (2, 1), (3, 1), (4, 2), (4, 3)], lambda row, other: (row, other) == (3, 0))
    assert (rows.tolist(), winners.tolist()) == ([1, 3, 4], [0, 0, 2])


def test_parts_jobs_and_memory_do_not_change_the_result(tmp_path, rng):
    texts = [text for _ in range(150) for text in planted_pair(rng, 0.7, words=60)] * 2
    rng.shuffle(texts)
    roomy = near(tmp_path / "roomy", {"web": texts})
    tight = near(tmp_path / "tight", {"web": texts}, {"band_jobs": 3}, part_rows=130, buffer_bytes=8000)
    assert roomy.verdicts() == tight.verdicts()
    assert roomy.report("dedup") == tight.report("dedup")
    assert 30 < roomy.verdicts().count("near_duplicate") < 120


@pytest.mark.slow
def test_finds_the_other_editions_and_no_distinct_book(tmp_path):
    paths = {"books": [], "editions": []}
    for path in sorted(shared_data("books").glob("*/*.txt")):
        paths["editions" if path.parent.name == "editions" else "books"].append(path)
    documents = {
        name: [
            read_book(it.read_bytes(), file=it.name, encoding=None, counts=defaultdict(Counter)).text for it in files
        ]
        for name, files in paths.items()
    }
    run = near(tmp_path, documents, part_rows=10)
    assert set(run.verdicts("books")) == {"kept"}
    kept = [path.name for path, it in zip(paths["editions"], run.verdicts("editions"), strict=True) if it == "kept"]
    assert kept == ["7fau110.txt"]


@pytest.mark.slow
def test_whole_run_and_a_changed_threshold(tmp_path, rng):
    original, copy = planted_pair(rng, 0.95)
    write_jsonl(tmp_path / "web.jsonl", [original, copy, PROSE, " ".join(random_words(rng, 50))])
    (tmp_path / "exam.txt").write_text(PROSE[:120])
    config = {
        "sources": {"web": {"format": "jsonl", "paths": ["web.jsonl"]}},
        "dedup": {"method": "near", "band_jobs": 2, "decontaminate": "exam.txt"},
        "shards": {"count": 1, "valid": 0, "test": 0},
        "outputs": {"jsonl": {}},
    }
    folder = Folder(tmp_path, config)
    folder.run()
    assert folder.report()["sources"]["web"]["dropped"] == {"contaminated": 1, "near_duplicate": 1}
    assert folder.report()["dedup"]["contaminated"] == {"exam.txt": 1}
    config["clean"] = {"min_chars": 1000}
    folder.run()
    assert [document["text"] for document in folder.documents()] == [original]
    assert not {job.partition("/")[0] for job in folder.ran} & {"clean", "minhash", "overlap", "eval_ngrams"}


@pytest.mark.parametrize("mark", "\xad\u200b\u2060\u200c\u200d\u200e")
def test_invisible_characters_make_no_difference(tmp_path, mark):
    text = "Die alte Wasser{0}mühle verarbeitet jeden Morgen Ge{0}treide aus den umliegenden Dörfern."
    run = Run(tmp_path, {"web": [text.format(mark), text.format("")]}, clean={"min_chars": 1}, dedup={"method": "near"})
    assert run.verdicts() == ["kept", "near_duplicate"]
    assert run.kept() == [text.format(mark)]
