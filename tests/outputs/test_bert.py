from itertools import pairwise

import h5py
import numpy as np
import pytest

from corpusmill.engine.paths import JobId
from corpusmill.errors import UserError
from corpusmill.outputs.common import examples, windows
from corpusmill.outputs.common.tfrecord import write_tfrecords
from corpusmill.shuffle import batching
from support.data import shared_data
from support.outputs import (
    CLS,
    FIRST_WORD,
    MASK,
    SEP,
    SUFFIX,
    Run,
    bert_vocabulary,
    numbered_documents,
    read_parquet,
    read_tfrecords,
    real_texts,
    restored,
    segments,
    varied_documents,
)

#: In BERT's own vocabulary.
BERT_CLS, BERT_SEP, BERT_MASK = 101, 102, 103


def bert(path, texts, settings=None, **options):
    return Run(path, texts, {"bert": {"container": "parquet"} | options, "jsonl": {}}, **settings or {}).finish()


def columns_of(run, name="training_0", length=128):
    return read_parquet(run.results / "bert" / f"seq_len_{length}" / f"corpus_{name}.parquet")


def pairs_of(columns, **specials):
    rows = zip(*(c.tolist() for c in (restored(columns), columns["input_mask"], columns["segment_ids"])), strict=True)
    return [
        (*segments(*row, **specials), label) for row, label in zip(rows, columns["next_sentence_labels"], strict=True)
    ]


def homes(run, pattern="*"):
    """For numbered documents: the document that each token is from."""
    documents = run.reference_ids(document["text"] for document in run.documents(pattern))
    return {token: ids[0] for ids in documents for token in ids}


def check_pairs(pairs, home):
    for a, b, is_random in pairs:
        assert a == list(range(a[0], a[-1] + 1)) and b == list(range(b[0], b[-1] + 1))
        assert home[a[0]] == home[a[-1]] and home[b[0]] == home[b[-1]]
        assert (home[a[0]] != home[b[0]]) if is_random else (home[a[0]] == home[b[0]] and b[0] == a[-1] + 1)


@pytest.fixture(scope="module", params=[False, True], ids=["pieces", "whole words"])
def real(request, tmp_path_factory):
    settings = {"tokenizer": bert_vocabulary()}
    run = bert(tmp_path_factory.mktemp("bert"), real_texts(50), settings, do_whole_word_mask=request.param)
    return run, columns_of(run), request.param


def test_masking_rate_and_the_80_10_10_split(real):
    _, columns, whole_words = real
    used, sizes = columns["masked_lm_weights"] == 1, columns["input_mask"].sum(axis=1)
    quota = np.array([min(20, max(1, round(size * 0.15))) for size in sizes])
    assert (used.sum(axis=1) <= quota).all()
    assert (used.sum(axis=1) == quota).mean() >= (0.99 if whole_words else 1)
    assert used.sum() / sizes.sum() == pytest.approx(0.15, abs=0.003)

    positions, truth = columns["masked_lm_positions"], columns["masked_lm_ids"][used]
    assert ((positions > 0) == used).all() and (np.diff(positions)[used[:, 1:]] > 0).all()
    assert not np.isin(truth, [0, BERT_CLS, BERT_SEP, BERT_MASK]).any()
    assert (positions / (sizes[:, None] - 1))[used].mean() == pytest.approx(0.5, abs=0.01)
    seen = np.take_along_axis(columns["input_ids"], positions, axis=1)[used]
    assert (seen == BERT_MASK).mean() == pytest.approx(0.8, abs=0.01)
    assert (seen == truth).mean() == pytest.approx(0.1, abs=0.01)
    assert len(set(seen[(seen != BERT_MASK) & (seen != truth)])) > 0.08 * len(seen)


def test_whole_words_are_masked_together_on_request(real):
    run, columns, whole_words = real
    vocabulary = (run.results / "tokenizer" / "vocab.txt").read_text(encoding="utf-8").split("\n")
    continues = np.array([token.startswith("##") for token in vocabulary])[restored(columns)]
    chosen = np.zeros_like(continues)
    np.put_along_axis(chosen, columns["masked_lm_positions"], True, axis=1)
    torn = continues[:, 2:] & (chosen[:, 2:] != chosen[:, 1:-1])
    assert (chosen & continues).any()
    assert torn.any() != whole_words


@pytest.mark.slow
def test_restored_pairs_are_real_text_and_their_labels_are_true(real):
    run, columns, _ = real

    def spelt(ids):
        return "".join(map(chr, ids))

    documents = [spelt(ids) for ids in run.reference_ids(document["text"] for document in run.documents())]
    pairs = pairs_of(columns, cls=BERT_CLS, sep=BERT_SEP)
    for a, b, is_random in pairs[:400]:
        with_a, with_b = ({n for n, text in enumerate(documents) if spelt(half) in text} for half in (a, b))
        assert with_a and with_b
        assert len(with_a | with_b) > 1 if is_random else any(spelt(a + b) in documents[n] for n in with_a)
    assert np.mean([is_random for _, _, is_random in pairs]) == pytest.approx(0.5, abs=0.025)

    figures = run.reported("bert")["outputs"]["bert"]
    assert (figures["examples"], figures["tokens_reached_share"]) == (len(pairs), 1)
    assert figures["padding_share"] == pytest.approx(1 - columns["input_mask"].mean(), abs=1e-4)


@pytest.mark.slow
def test_every_pass_covers_every_token_in_shuffled_order(tmp_path):
    run = bert(tmp_path, varied_documents(40), max_seq_length=[8, 128, 512], dupe_factor=2, short_seq_prob=0.3)
    home = homes(run)
    for length, predictions in [(8, 1), (128, 20), (512, 80)]:
        columns = columns_of(run, length=length)
        pairs = pairs_of(columns)
        check_pairs(pairs, home)
        assert columns["masked_lm_ids"].shape[1] == predictions
        times = np.bincount([token for a, b, is_random in pairs for token in (a if is_random else a + b)])
        assert (times[list(home)] >= 2).all()
        assert abs(np.corrcoef(range(len(pairs)), [a[0] for a, _, _ in pairs])[0, 1]) < 0.25


def test_a_1000_token_line_reaches_examples_whole(tmp_path):
    run = bert(tmp_path, numbered_documents([[1000], [10, 10]]), dupe_factor=1)
    pairs = pairs_of(columns_of(run))
    check_pairs(pairs, homes(run))
    assert {token for a, b, is_random in pairs for token in (a if is_random else a + b)} == homes(run).keys()


def test_examples_are_cut_between_words(tmp_path):
    run = bert(tmp_path, [" ".join(f"w{n}ss" for n in range(start, start + 300)) for start in (0, 300)])
    assert all(
        half[0] != SUFFIX and len(half) % 3 == 0
        for pair in pairs_of(columns_of(run))
        for half in pair[:2]
        if len(half) > 2
    )


@pytest.mark.slow
def test_three_paragraphs_are_one_document_and_half_its_pairs_are_true(tmp_path):
    paragraphs = numbered_documents([[12, 20, 15]] * 3 + [[9, 9]])
    run = bert(tmp_path, ["\n\n".join(paragraphs[:3]), paragraphs[3]], dupe_factor=200)
    pairs = [pair for pair in pairs_of(columns_of(run)) if pair[0][0] < FIRST_WORD + 141]
    check_pairs(pairs, homes(run))
    assert np.mean([is_random for _, _, is_random in pairs]) == pytest.approx(0.5, abs=0.06)
    assert any(FIRST_WORD + 46 in a + b and FIRST_WORD + 47 in a + b for a, b, is_random in pairs if not is_random)


def test_a_shard_holding_one_book_draws_random_pairs_from_another_shard(tmp_path):
    run = bert(tmp_path, numbered_documents([[20] * 50] * 2), {"shards": {"count": 2}})
    for number in range(2):
        pairs, own = pairs_of(columns_of(run, f"training_{number}")), homes(run, f"train_0000{number}")
        check_pairs(pairs, homes(run))
        assert any(is_random for _, _, is_random in pairs) and all(a[0] in own for a, _, _ in pairs)
    assert run.reported("bert")["outputs"]["bert"]["tokens_reached_share"] == 1


def test_a_book_that_fills_a_window_draws_random_pairs_from_the_rest_of_its_shard(tmp_path, monkeypatch):
    monkeypatch.setattr(batching, "BATCH_BYTES", 100)
    monkeypatch.setattr(windows, "WINDOW_TOKENS", 100)
    run = bert(tmp_path, numbered_documents([[20] * 10] * 5))
    pairs = pairs_of(columns_of(run))
    check_pairs(pairs, homes(run))
    assert any(is_random for _, _, is_random in pairs)


@pytest.mark.parametrize("epochs", [1, 5])
def test_a_corpus_of_one_book_is_refused(tmp_path, epochs):
    run = Run(tmp_path, numbered_documents([[20] * 50]), {"bert": {}})
    sources = {"web": run.config["sources"]["web"] | {"epochs": epochs}}
    with pytest.raises(UserError, match="train_00000 holds a single document"):
        Run(tmp_path, tmp_path / "corpus.jsonl", {"bert": {}}, sources=sources).finish()


def holding_out(path, texts, valid, test, **options):
    counts = {"valid_documents": valid, "test_documents": test}
    source = {"format": "jsonl", "paths": [str(path / "corpus.jsonl")]} | counts
    return bert(path, texts, {"sources": {"web": source}}, **options)


@pytest.mark.slow
@pytest.mark.parametrize("shape", [[20] * 30, [9], [1]], ids=["a book", "a sentence", "a word"])
@pytest.mark.parametrize("equal_shards", [False, True])
def test_a_split_of_one_document_borrows_from_no_other(tmp_path, shape, equal_shards):
    run = holding_out(tmp_path, numbered_documents([shape] * 6), 1, 1, equal_shards=equal_shards)
    for split, name in {"train": "training_0", "valid": "valid_test_0", "test": "test_0"}.items():
        pairs, own = pairs_of(columns_of(run, name)), homes(run, f"{split}_*")
        assert {token for a, b, _ in pairs for token in a + b} == own.keys()
        assert any(is_random for _, _, is_random in pairs) == (split == "train")
        check_pairs([pair for pair in pairs if pair[1] or shape != [1]], own)


@pytest.mark.readers
@pytest.mark.parametrize(
    "options",
    [{}, {"container": "hdf5"}, {"examples": "unmasked"}, {"examples": "packed", "dataset": "valid"}],
    ids=str,
)
def test_datasets_finds_each_row_in_its_own_split_only(tmp_path, options):
    from datasets import load_dataset

    run = holding_out(tmp_path, varied_documents(12), 3, 2, max_seq_length=[32, 128], **options)
    for length, figures in run.reported("bert")["outputs"]["bert"]["lengths"].items():
        folder = run.results / "bert" / f"seq_len_{length}"
        loaded = load_dataset(str(folder), cache_dir=str(tmp_path / "cache"))
        assert list(loaded) == ["train", "validation", "test"]
        assert list(loaded.num_rows.values()) == list(figures["examples_by_split"].values())
        assert all(f"`{column}`" in (folder / "README.md").read_text() for column in loaded["train"].column_names)


@pytest.mark.slow
def test_equal_shards_repeat_pairs_and_lose_none(tmp_path):
    shards = {"shards": {"count": 3, "shuffle": True}}
    plain, equal = (bert(tmp_path / str(on), varied_documents(20), shards, equal_shards=on) for on in (False, True))
    before, after = ([pairs_of(columns_of(run, f"training_{n}")) for n in range(3)] for run in (plain, equal))
    assert len(set(map(len, before))) > 1
    assert set(map(len, after)) == {max(map(len, before))}
    assert [set(map(str, pairs)) for pairs in before] == [set(map(str, pairs)) for pairs in after]


@pytest.mark.slow
def test_unmasked_examples_are_the_same_pairs(tmp_path):
    masked, plain = (
        columns_of(bert(tmp_path / kind, varied_documents(10), examples=kind)) for kind in ("masked", "unmasked")
    )
    assert (plain["input_ids"] == restored(masked)).all()
    assert (plain["token_type_ids"] == masked["segment_ids"]).all()
    assert (plain["next_sentence_label"] == masked["next_sentence_labels"]).all()
    assert (plain["special_tokens_mask"] == (plain["input_ids"] <= MASK)).all()


@pytest.mark.slow
@pytest.mark.parametrize("length", [8, 128])
def test_packed_examples_are_full_and_hold_every_token_once(tmp_path, length):
    run = bert(tmp_path, varied_documents(40), examples="packed", max_seq_length=length)
    columns, home = columns_of(run, length=length), homes(run)
    assert sorted(columns["input_ids"][columns["special_tokens_mask"] == 0]) == sorted(home)
    assert np.sort(columns["attention_mask"].sum(axis=1))[1] >= length - 1
    for ids, size in zip(columns["input_ids"].tolist(), columns["attention_mask"].sum(axis=1), strict=True):
        assert (ids[0], ids[size - 1]) == (CLS, SEP) and SEP not in (ids[1], ids[size - 2])
        assert all(home[x] == home[y] for x, y in pairwise(ids) if x in home and y in home)
    assert run.reported("bert")["outputs"]["bert"]["tokens_reached_share"] == 1


@pytest.mark.slow
def test_the_containers_hold_the_same_examples(tmp_path):
    files = {}
    for container in ("parquet", "tfrecord", "hdf5"):
        run = bert(tmp_path / container, varied_documents(10), container=container)
        [files[container]] = (run.results / "bert" / "seq_len_128").glob(f"*.{container}")
    expected, records = read_parquet(files["parquet"]), read_tfrecords(files["tfrecord"])
    for name, column in expected.items():
        assert [record[name] for record in records] == column.reshape(len(column), -1).tolist()
    with h5py.File(files["hdf5"]) as file:
        narrow, wide = (
            ("input_mask", "segment_ids", "next_sentence_labels"),
            ("input_ids", "masked_lm_positions", "masked_lm_ids"),
        )
        assert {name: file[name].dtype for name in file} == dict.fromkeys(narrow, "i1") | dict.fromkeys(wide, "i4")
        assert all(np.array_equal(file[name], expected[name]) and file[name].compression == "gzip" for name in file)


def test_records_have_the_structure_of_those_from_googles_script(tmp_path):
    theirs = read_tfrecords(shared_data("reference/bert-tfrecord/tf_examples.tfrecord"))[0]
    [path] = Run(tmp_path, varied_documents(3), {"bert": {}}).finish().results.glob("bert/*/*")
    records = read_tfrecords(path)
    assert {name: (type(v[0]), len(v)) for name, v in records[0].items()} == {
        name: (type(v[0]), len(v)) for name, v in theirs.items()
    }


def test_tfrecord_bytes_are_those_of_tensorflow(tmp_path):
    write_tfrecords(tmp_path / "one", [{"a": np.array([[1, 300]])}])
    assert (tmp_path / "one").read_bytes().hex() == "100000000000000095fbfe180a0e0a0c0a016112071a050a0301ac021db60f1b"
    numbers = [[0, 127, 128, 16_383], [16_384, 65_536, 250_000, 5]]
    write_tfrecords(tmp_path / "wide", [{"a": np.array(numbers)}])
    assert [record["a"] for record in read_tfrecords(tmp_path / "wide")] == numbers


@pytest.mark.slow
@pytest.mark.parametrize("container", ["tfrecord", "hdf5", "parquet"])
def test_bytes_do_not_depend_on_memory_and_damage_is_found(tmp_path, container, monkeypatch):
    monkeypatch.setattr(examples, "CHUNK_POSITIONS", 5000)
    runs = [
        bert(tmp_path / str(size), varied_documents(40), {"buffer_bytes": size}, container=container)
        for size in (None, 70_000)
    ]
    assert runs[0].deliverables() == runs[1].deliverables()
    [path] = (runs[0].results / "bert" / "seq_len_128").glob(f"*.{container}")
    data = path.read_bytes()
    path.write_bytes(data[: len(data) // 2] + bytes(3000) + data[len(data) // 2 + 3000 :])
    with pytest.raises(UserError, match=f"{path.name} is damaged"):
        runs[0].verify("bert", "train_00000")


def test_the_seed_changes_the_examples(tmp_path):
    first, second = (columns_of(bert(tmp_path / str(n), varied_documents(5), random_seed=n)) for n in (1, 2))
    assert first["input_ids"].tolist() != second["input_ids"].tolist()


@pytest.mark.slow
def test_a_job_stopped_midway_leaves_nothing_and_then_gives_the_same_bytes(tmp_path, monkeypatch):
    figures = examples.ExampleRows.figures

    def stop(layout, file):
        if layout.length == 64:
            raise KeyboardInterrupt
        return figures(layout, file)

    outputs = {"bert": {"max_seq_length": [32, 64]}}
    unbroken, resumed = (Run(tmp_path / name, varied_documents(10), outputs) for name in ("unbroken", "resumed"))
    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(examples.ExampleRows, "figures", stop)
        resumed.make(JobId("bert", ("train_00000",)))
    assert not (resumed.results / "bert").exists()
    assert resumed.finish().deliverables() == unbroken.finish().deliverables()
