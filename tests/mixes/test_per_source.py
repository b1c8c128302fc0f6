import pytest

from corpusmill.config.loading import check_config
from corpusmill.errors import UserError
from support.mixes import BPE, beside, edited, pages, texts, workspace


@pytest.mark.slow
@pytest.mark.parametrize("setting", ["weight", "epochs"])
def test_a_source_at_zero_keeps_its_held_out_documents_and_trains_nothing(tmp_path, setting):
    corpus = {"web": pages("web", 200), "spare": pages("spare", 200)}
    whole = workspace(tmp_path, corpus, tokenizer=BPE).build()
    without = beside(whole, "without")
    without.config["sources"]["spare"][setting] = 0
    without.build()
    assert texts(without, "train*", "spare") == []
    assert sorted(texts(without, "train*")) == sorted(texts(whole, "train*", "web"))
    assert sorted(texts(without, "valid*")) == sorted(texts(whole, "valid*"))
    assert without.report()["tokenizer"]["sample"]["sources"]["spare"] == 0


@pytest.mark.slow
def test_sources_hold_out_their_own_shares_and_exact_counts(tmp_path):
    corpus = {name: pages(name, 300) for name in ("counted", "all", "none", "usual")}
    corpus["counted"] += corpus["counted"][:100]
    own = {
        "counted": {"valid_documents": 37, "test_documents": 1},
        "all": {"valid": 0, "test": 1},
        "none": {"valid": 0},
    }
    folder = workspace(tmp_path, corpus, own, tokenizer=BPE).build()
    found = {name: [len(texts(folder, f"{split}*", name)) for split in ("train", "valid", "test")] for name in corpus}
    usual = found.pop("usual")
    assert found == {"counted": [262, 37, 1], "all": [0, 0, 300], "none": [300, 0, 0]}
    assert 15 < usual[1] < 45 and not usual[2]
    sampled = folder.report()["tokenizer"]["sample"]["sources"]
    assert sampled["counted"] == sum(map(len, texts(folder, "train*", "counted")))

    more = beside(folder, "more")
    more.config["sources"]["counted"]["valid_documents"] = 50
    assert set(texts(folder, "valid*")) < set(texts(more.build(), "valid*"))
    more.config["sources"]["counted"]["valid_documents"] = 300
    with pytest.raises(UserError, match=r"valid_documents is 300, .* leave the source 299"):
        beside(more, "too many").build()


@pytest.mark.parametrize(
    ("own", "message"),
    [
        ({"valid": 0.1, "valid_documents": 5}, "Keep one of them"),
        ({"valid": 1}, "more than it has"),
        ({"weight": 0}, "nothing is left to train on"),
        ({"dedup": {"threshold": 0.8}}, "is not a setting"),
    ],
)
def test_settings_that_cannot_be_met_are_refused(own, message):
    with pytest.raises(UserError, match=message):
        check_config({"sources": {"s": {"format": "text", "paths": "x"} | own}})


@pytest.mark.slow
@pytest.mark.parametrize("shared", ["none", "exact", "near"])
def test_a_source_loses_the_copies_that_its_own_method_finds(tmp_path, shared):
    first = pages("first", 20, (100, 120))
    methods = {"first": "none", "near": "near", "exact": "exact", "none": "none"}
    corpus = {"first": [*first, first[0]]}
    for at, name in enumerate(list(methods)[1:], 1):
        (own,) = pages(name, 1, (100, 120))
        corpus[name] = [first[at], edited(first[at + 5]), own, own, edited(own)]
    sources = {name: {"dedup": {"method": method}} for name, method in methods.items() if method != shared}
    folder = workspace(tmp_path, corpus, sources, dedup={"method": shared}).build()
    assert {name: source["dropped"] for name, source in folder.report()["sources"].items()} == {
        "first": {},
        "near": {"duplicate": 2, "near_duplicate": 2},
        "exact": {"duplicate": 2},
        "none": {},
    }
    assert {job.split("/")[1] for job in folder.jobs("minhash")} == {"first", "near"}
