"""Real classifiers from the Hub, against a plain `transformers` loop."""

import gzip
import json

import numpy as np
import pyarrow.parquet as pq
import pytest
import yaml

from corpusmill.clean.scores.stored import all_records
from corpusmill.errors import UserError
from corpusmill.reading.planned import parts_of
from support.cleaning import PROSE, Run
from support.data import ROOT, shared_data
from support.http import FileServer
from support.project import Folder
from support.warc import packed, response

pytestmark = [pytest.mark.readers, pytest.mark.xdist_group("classifier")]

#: Like FineWeb-Edu's, a BERT with one output.
REGRESSOR = "cross-encoder/ms-marco-MiniLM-L6-v2"
TEXTS = [" ".join((PROSE.split() * 20)[start : start + words]) for start in range(4) for words in (3, 20, 25, 70, 900)]


def plain_logits(name, texts):
    import torch
    from transformers import AutoModelForSequenceClassification, AutoTokenizer

    tokenizer, model = AutoTokenizer.from_pretrained(name), AutoModelForSequenceClassification.from_pretrained(name)
    with torch.no_grad():
        return torch.cat([model(**tokenizer(text, truncation=True, return_tensors="pt")).logits for text in texts])


def scores_of(folder, texts, part_rows=1000, **score):
    run = Run(folder, {"web": texts}, clean={"preset": "none", "scores": {"s": score}}, part_rows=part_rows)
    files = [
        run.project.paths.file("score", "scores", source="web", part=part, score="s")
        for part in parts_of(run.project, "web")
    ]
    return np.concatenate(list(all_records(files)))["score"].tolist()


def saved(folder, kind, labels=3, **config):
    """A tiny model with random weights."""
    import torch
    import transformers

    torch.manual_seed(0)
    decoder = kind.startswith("GPT2")
    sizes = {"hidden_size": 16, "num_hidden_layers": 1, "num_attention_heads": 2, "initializer_range": 0.5}
    names = {"id2label": dict(enumerate(["low", "middle", "high"][:labels]))}
    model = getattr(transformers, kind)
    model(model.config_class(**sizes, **names, **config)).save_pretrained(folder)
    transformers.AutoTokenizer.from_pretrained("openai-community/gpt2" if decoder else REGRESSOR).save_pretrained(
        folder
    )
    return str(folder)


def test_a_score_has_the_same_bits_whatever_its_part_holds(tmp_path):
    # A batch of five has rows that the matrix product treats differently.
    texts = TEXTS + [" ".join((PROSE.split() * 3)[start : start + 70]) for start in range(4, 40)]
    whole = scores_of(tmp_path / "a", texts, model=REGRESSOR)
    assert whole == scores_of(tmp_path / "b", texts[::-1], part_rows=23, model=REGRESSOR)[::-1]
    assert whole == pytest.approx(plain_logits(REGRESSOR, texts)[:, 0].tolist(), abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "labels", "label", "column"),
    [("BertForSequenceClassification", 3, "Middle", 1), ("GPT2ForSequenceClassification", 2, None, 1)],
)
def test_several_classes_give_a_probability(tmp_path, kind, labels, label, column):
    model = saved(tmp_path / "model", kind, labels)
    expected = plain_logits(model, TEXTS).softmax(1)[:, column].tolist()
    assert scores_of(tmp_path / "out", TEXTS, model=model, label=label) == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize(
    ("kind", "message"),
    [("BertForSequenceClassification", "Set `label` to one of: low, middle, high"), ("BertModel", "would be random")],
)
def test_an_unsuitable_model_is_refused(tmp_path, kind, message):
    with pytest.raises(UserError, match=message):
        scores_of(tmp_path / "out", TEXTS, model=saved(tmp_path / "model", kind))


def test_the_recipe_goes_from_a_crawls_name_to_shards(tmp_path):
    config = yaml.safe_load((ROOT / "config/fineweb_edu.yaml").read_text())
    source, pages = config["sources"]["crawl"], sorted(shared_data("web/html/pages").iterdir())[:30]
    files = {path.name: path.read_bytes() for path in shared_data("web/warc").iterdir()}
    files["news.warc.gz"] = packed(response(gzip.decompress(page.read_bytes()), url=page.name) for page in pages)
    crawl = f"crawl-data/{source['commoncrawl']['crawl']}"
    served = {f"/{crawl}/segments/1/warc/{name}": data for name, data in files.items()}
    served[f"/{crawl}/warc.paths.gz"] = gzip.compress("\n".join(path[1:] for path in served).encode())
    config["clean"]["scores"]["edu"]["model"] = REGRESSOR
    config["clean"]["keep"]["edu"] = {"top": 0.6}
    config["shards"]["count"] = 1
    with FileServer(served) as server:
        source["mirror"] = server.url("/")
        folder = Folder(tmp_path, config)
        folder.run()

    report, rows = folder.report(), pq.read_table(folder.results / "parquet/train_00000.parquet").to_pydict()
    found = report["sources"]["crawl"]
    assert found["read"] == 38 == found["kept"] + sum(found["dropped"].values())
    assert found["dropped"]["score_edu"] > 2 and len(rows["text"]) > 5 and report["splits"]["train"]["tokens"] > 2000
    assert rows["edu"] == pytest.approx(plain_logits(REGRESSOR, rows["text"])[:, 0].tolist(), abs=1e-4)
    assert min(rows["edu"]) >= found["scores"]["edu"]["thresholds"]["top"]
    assert all("url" in json.loads(meta) for meta in rows["meta"]) and len(report["models"][REGRESSOR]) == 40
    assert report["stages"]["score"]["peak_mb"] < report["stages"]["score"]["requested_mb"]
