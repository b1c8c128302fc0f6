import numpy as np
import pytest

from support.outputs import FIRST_WORD, Run, numbered_documents, read_tfrecords, segments, varied_documents


def examples_of(run):
    [path] = (run.results / "electra" / "pretrain_tfrecords").iterdir()
    return [segments(it["input_ids"], it["input_mask"], it["segment_ids"]) for it in read_tfrecords(path)]


@pytest.mark.parametrize("length", [8, 128])
def test_a_1000_token_line_reaches_examples_whole(tmp_path, length):
    run = Run(tmp_path, numbered_documents([[5, 1000, 5]]), {"electra": {"max_seq_length": length}}).finish()
    assert [token for a, b in examples_of(run) for token in a + b] == list(range(FIRST_WORD, FIRST_WORD + 1010))
    assert run.reported("electra")["outputs"]["electra"]["tokens_reached_share"] == 1


@pytest.mark.slow
def test_segments_follow_the_reference(tmp_path):
    examples = examples_of(
        Run(tmp_path, numbered_documents([[10] * 2000]), {"electra": {"max_seq_length": 64}}).finish()
    )
    sizes = np.array([(len(a), len(b)) for a, b in examples])
    assert (sizes[:, 1] == 0).mean() == pytest.approx(0.1, abs=0.05)
    assert (sizes.sum(axis=1) < 61).mean() == pytest.approx(0.05, abs=0.035)
    assert sizes[sizes[:, 1] > 0].mean(axis=0) == pytest.approx([30, 30], abs=3)
    assert all((b[0] - FIRST_WORD) % 10 == 0 for _, b in examples if b)


@pytest.mark.slow
@pytest.mark.parametrize("separate", [True, False])
def test_documents_share_an_example_only_on_request(tmp_path, separate):
    texts = [*numbered_documents([[10, 10]] * 50), "\x07"]
    run = Run(tmp_path, texts, {"electra": {"blanks_separate_docs": separate}}, shards={"shuffle": True}).finish()
    examples = [a + b for a, b in examples_of(run)]
    assert sorted(token for tokens in examples for token in tokens) == list(range(FIRST_WORD, FIRST_WORD + 1000))
    assert all(len({(token - FIRST_WORD) // 20 for token in tokens}) == 1 for tokens in examples) == separate
    assert run.live.ledger("electra", "train_00000").accounts["train_00000"].dropped["no_tokens"].documents == 1


def test_the_folder_is_what_the_trainer_expects(tmp_path):
    run = Run(
        tmp_path, varied_documents(30), {"electra": {}}, shards={"count": 2, "test": 0.15, "shuffle": True}
    ).finish()
    assert [name for name in run.deliverables() if name.startswith("electra/")] == [
        "electra/pretrain_tfrecords/pretrain_data.tfrecord-0-of-2",
        "electra/pretrain_tfrecords/pretrain_data.tfrecord-1-of-2",
        "electra/test_tfrecords/pretrain_data.tfrecord-0-of-1",
        "electra/vocab.txt",
    ]
    assert (run.results / "electra" / "vocab.txt").read_text() == (tmp_path / "vocab.txt").read_text()
