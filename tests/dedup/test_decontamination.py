import gzip
import json
import re

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from corpusmill.base.text.arrays import CHUNK_BYTES
from corpusmill.errors import UserError
from support.cleaning import Run, random_words
from support.data import shared_data
from support.mixes import pages, workspace
from support.outputs import real_texts

QUESTION = "A miller grinds twelve sacks of barley each day, so how many sacks does he grind in a week?"
WORDS = QUESTION.split()


def checked(folder, texts, files="evals", **dedup):
    dedup["decontaminate"] = str(folder / files)
    return Run(folder / "results", {"web": texts}, clean={"preset": "none"}, dedup=dedup, part_rows=3)


@pytest.fixture
def evals(tmp_path):
    (tmp_path / "evals").mkdir()
    return tmp_path / "evals"


def test_thirteen_shared_words_remove_a_document_and_twelve_do_not(tmp_path, evals):
    chinese = "磨坊主每天都要磨十二袋大麦那么请问他一个星期总共能够磨多少袋"
    (evals / "sums.txt").write_text(f"{QUESTION}\n{chinese}")
    texts = [" ".join(["See:", *WORDS[2:15], "etc"]).upper(), " ".join(WORDS[2:14]), " ".join(WORDS[14:])]
    run = checked(tmp_path, [*texts, f"请问{chinese[:22]}", f"请问{chinese[:21]}"])
    assert run.verdicts() == ["contaminated", "kept", "kept", "contaminated", "kept"]


def test_every_format_is_read_and_counted_by_file(tmp_path, evals):
    record = {"id": 1, "question": " ".join(WORDS[:8]), "choices": [{"text": " ".join(WORDS[8:])}]}
    (evals / "a.JSONL").write_text(f"\ufeff{json.dumps(record)}\r\n\r\n{json.dumps(record)}")
    (evals / "b.json.gz").write_bytes(gzip.compress(json.dumps([record], indent=2).encode()))
    pq.write_table(pa.Table.from_pylist([record]), evals / "c.parquet")
    (evals / "d.csv").write_text(f'question\n"{QUESTION}"\n', encoding="utf-16")
    (evals / "short.txt").write_text("Too short.")
    (evals / ".DS_Store").write_bytes(b"\0\1")
    run = checked(tmp_path, ["other", "more", "text", QUESTION, QUESTION, {"text": QUESTION, "dropped": "redirect"}])
    counts = {"a.JSONL": 2, "b.json.gz": 2, "c.parquet": 2, "d.csv": 2, "short.txt": 0}
    assert run.report("dedup")["dedup"]["contaminated"] == counts
    assert "short.txt can match no document" in run.project.ledger("eval_ngrams").warnings[0]


def test_a_match_across_the_cut_in_a_long_document(tmp_path, evals):
    (evals / "sums.txt").write_text(" ".join(WORDS[:13]))
    text = ("pad " * CHUNK_BYTES)[: CHUNK_BYTES - 32] + QUESTION
    assert checked(tmp_path, [text]).verdicts() == ["contaminated"]


def test_a_contaminated_document_does_not_remove_its_clean_twin(tmp_path, evals):
    (evals / "sums.txt").write_text(QUESTION)
    page = " ".join(random_words(np.random.default_rng(0), 1000))
    assert checked(tmp_path, [f"{page} {QUESTION}", page], method="near").verdicts() == ["contaminated", "kept"]


@pytest.mark.parametrize(
    ("name", "data", "message"),
    [
        ("a.jsonl", b'{"q": "x"}\n{"q": ', r"a\.jsonl cannot be read.*line 2"),
        ("a.jsonl.gz", gzip.compress(b"{}", mtime=0)[:-4], r"a\.jsonl\.gz cannot be read"),
        ("a.parquet", b"text", r"a\.parquet cannot be read"),
        ("a.arrow", b"ARROW1\0\0\xff\xff\xff\xff\x10\1\0\0", r"a\.arrow"),
        (".hidden", b"", "matches no file"),
    ],
)
def test_a_bad_evaluation_file_is_named(tmp_path, evals, name, data, message):
    (evals / name).write_bytes(data)
    with pytest.raises(UserError, match=message):
        checked(tmp_path, ["text"])


RIVER = "Which river drives the oldest tide mill in Brittany?"
INSTRUCTION = "Read the passage below and then choose the one answer that best completes the sentence."


def with_items(folder, items, texts, **dedup):
    (folder / "items.jsonl").write_text("".join(json.dumps(item) + "\n" for item in items))
    return checked(folder, texts, "items.jsonl", **dedup)


def test_a_short_field_matches_whole_and_shorter_items_are_counted(tmp_path):
    items = [{"question": "Why?"}, {"question": RIVER, "answer": "The Rance"}]
    run = with_items(tmp_path, items, [f"Quiz night: {RIVER.upper()} Nobody knew.", RIVER.replace("Brittany", "Wales")])
    assert run.verdicts() == ["contaminated", "kept"]
    report = run.report("dedup")
    assert report["dedup"]["evaluation_items"] == {"items.jsonl": {"items": 2, "too_short": 1}}
    assert report["sources"]["web"]["samples"]["contaminated"][0]["match"] == {
        "file": "items.jsonl",
        "place": "line 2",
        "record": f"{RIVER}\nThe Rance",
        "words": RIVER.upper()[:-1],
    }
    assert "1 evaluation item is" in run.project.ledger("eval_ngrams").warnings[0]


@pytest.mark.parametrize("instruction", [INSTRUCTION, "Choose the one answer that best completes the sentence."])
@pytest.mark.parametrize("in_one_field", [True, False])
@pytest.mark.parametrize("own_words", [2, 30])
def test_wording_that_many_items_share_is_no_evidence(tmp_path, instruction, in_one_field, own_words):
    rng = np.random.default_rng(0)
    own = [" ".join(random_words(rng, own_words)) for _ in range(12)]
    items = [{"q": f"{instruction} {text}"} if in_one_field else {"task": instruction, "q": text} for text in own]
    by_chance = f"{instruction} {own[3].split()[0]} is the first word of another text."
    run = with_items(tmp_path, items, [instruction, by_chance, f"Homework: {instruction}\n{own[3]} Done."])
    assert run.verdicts() == ["kept", "kept", "contaminated"]


def test_copies_of_an_item_do_not_make_it_a_stock_phrase(tmp_path):
    assert (
        with_items(tmp_path, [{"q": RIVER}, {"q": QUESTION}] * 20, [RIVER, QUESTION]).verdicts() == ["contaminated"] * 2
    )


def test_counting_and_addresses_are_no_evidence(tmp_path):
    days, source = " ".join(map(str, range(1, 15))), "https://en.wikipedia.org/wiki/List_of_tide_mills_in_Brittany"
    item = {"q": f"The numbers {days} are written on cards, and two cards are drawn at random.", "source": source}
    texts = [f"May: the numbers {days} 15 16", days, f"See {source}", item["q"]]
    assert with_items(tmp_path, [item, {"q": days}], texts).verdicts() == ["kept", "kept", "kept", "contaminated"]


def test_a_chinese_character_is_less_than_a_word(tmp_path):
    item = "根据中华人民共和国宪法的规定，磨坊属于哪一类财产？"
    texts = ["根据中华人民共和国宪法的规定，公民有受教育的权利。", f"请问：{item}"]
    assert with_items(tmp_path, [{"q": item}], texts).verdicts() == ["kept", "contaminated"]


@pytest.mark.parametrize(
    ("name", "content", "field", "place"),
    [
        ("a.csv", f'Question;Note\r\n"{RIVER}";"{QUESTION}"\r\n', "question", "line 2"),
        ("a.csv", f"Mill quiz\n\nq;note\n{RIVER};{QUESTION}\n", "q", "line 4"),
        ("a.tsv", f'q\tnote\n"odd\tmark\n{RIVER}\t{QUESTION}\n', "q", "line 3"),
        ("a.tsv", f"\nq\tnote\n\n{RIVER}\t{QUESTION}\n", "q", "line 4"),
        ("a.json", json.dumps([{}, {"q": {"stem": RIVER}, "note": QUESTION}]), "q.stem", "record 2"),
        ("a.json", json.dumps({"examples": [{"qas": [{"q": RIVER, "note": QUESTION}]}]}), "qas.q", "record 1"),
    ],
)
def test_only_the_named_fields_are_read(tmp_path, evals, name, content, field, place):
    (evals / name).write_text(content)
    (evals / "other.jsonl").write_text('{"prompt": "Who grinds barley?"}')
    run = checked(tmp_path, [RIVER, QUESTION], decontaminate_fields=[field, "prompt"])
    assert run.verdicts() == ["contaminated", "kept"]
    assert run.report("dedup")["sources"]["web"]["samples"]["contaminated"][0]["match"]["place"] == place
    with pytest.raises(UserError, match=f"{name} has no text in the fields.*(ote|Mill quiz)"):
        checked(tmp_path, [RIVER], decontaminate_fields="absent")


def test_a_table_without_a_header_a_list_of_questions_and_a_saved_dataset(tmp_path, evals):
    (evals / "a.csv").write_text(f"{RIVER},Rance,Loire,A\n")
    (evals / "b.txt").write_text(f"Who grinds?\n{RIVER}\nWhy?\n")
    with pa.ipc.new_stream(str(evals / "c.arrow"), (table := pa.table({"q": [RIVER]})).schema) as writer:
        writer.write_table(table)
    assert checked(tmp_path, [RIVER]).report("dedup")["dedup"]["contaminated"] == {"a.csv": 1, "b.txt": 1, "c.arrow": 1}


def test_every_hit_can_be_listed_also_after_tidy(tmp_path):
    records = pages("web", 30)
    for record in records[::3]:
        record["text"] += f" <b>{QUESTION}"
    folder = workspace(tmp_path, {"web": records}, dedup={"decontaminate": "sums.txt"}, part_mb=0.004)
    (tmp_path / "sums.txt").write_text(f"{QUESTION} <script>")
    folder.build("report_html").command_line("tidy")
    hits = folder.ask("inspect", "contaminated")
    assert [hit["document"]["position"] for hit in hits] == list(range(1, 31, 3))
    assert {match["words"] for hit in hits for match in hit["matches"]} == {QUESTION[:-1]}
    assert "sums.txt, line 1" in folder.command_line("inspect", "find", "web3")
    page = (folder.results / "report.html").read_text()
    assert "&lt;script&gt;" in page and "<script>" not in page


@pytest.mark.parametrize("name", ["sums.jsonl.txt", "sums.json.gzip", "sums.csv.json"])
def test_a_further_suffix_does_not_make_json_plain_text(tmp_path, evals, name):
    data = json.dumps({"question": "Which river drives the oldest tide mill in Brittany?", "id": "a"}).encode()
    (evals / name).write_bytes(gzip.compress(data) if name.endswith("gzip") else data)
    run = checked(tmp_path, ["Quiz: which river drives the oldest tide mill in Brittany", "Another page."])
    assert run.verdicts() == ["contaminated", "kept"]


def test_invisible_characters_hide_no_item(tmp_path, evals):
    (evals / "sums.txt").write_text(QUESTION)
    hyphenated = QUESTION.replace("ll", "l\xadl").replace("ck", "c\u200bk").replace("ee", "e\u2060e")
    run = checked(tmp_path, ["\ufeffAn\xadother page.", f"Ex\xadam: {hyphenated}"])
    assert run.verdicts() == ["kept", "contaminated"]
    (sample,) = run.report("dedup")["sources"]["web"]["samples"]["contaminated"]
    assert sample["match"]["words"].startswith("A mil\xadler grinds")


def on_a_line(text):
    return f"The mill's quiz, round two.\n{text}\nAnswers are at the bar."


@pytest.mark.parametrize(
    "item",
    [
        {"question": "Who wrote Moby Dick?", "answer": "Herman Melville"},
        {"question": "Who Wrote Hamlet?", "context": QUESTION},
        {"answer": ["The Rolling Stones", "Rolling Stones"], "question": "who sang paint it black"},
        {"question": "Name the longest river."},
        {"question": "What is 17 + 25?", "answer": "42"},
        {"question": "What is 1 + 2 + 3 + 4 + 5 + 6 + 7?"},
        {"question": "谁写了红楼梦？"},
        {"question": "DNA的全称是什么"},
        {"question": "من كتب هاملت؟"},
    ],
    ids=lambda item: item["question"],
)
def test_an_item_too_short_for_a_run_matches_a_whole_line_or_document(tmp_path, item):
    short = item["question"]
    quoting = [on_a_line(short), on_a_line(f"  12. **{short.upper()}**\r"), f"Q: {short}", short.replace(" ", "\n")]
    others = [on_a_line(f"Nobody asked {short}"), on_a_line(f"{short} and more"), "?\n\n"]
    run = with_items(tmp_path, [item], [*quoting, *others])
    assert run.verdicts() == ["contaminated"] * 4 + ["kept"] * 3
    assert not run.project.ledger("eval_ngrams").warnings


def test_answers_names_headings_and_everyday_phrases_match_no_line(tmp_path):
    stock = ["Yes", "A", "Paris", "1984", "3 4 5 6", "Why?", "Herman Melville", "United States of America"]
    stock += ["Frequently Asked Questions", "Table of contents", "Skip to main content", "None of the above"]
    stock += ["How are you?", "What do you think?", "Thank you very much.", "Page 1 of 2", "THE END OF PART ONE"]
    choice, shared = "It grinds the barley.", "Which wheel turns faster?"
    items = [*({"q": text} for text in stock), {"q": QUESTION, "choices": [choice]}]
    items += [{"q": shared, "id": f"wheel{number}"} for number in range(10)]
    lines = [*stock, choice, shared]
    assert set(with_items(tmp_path, items, [*lines, *map(on_a_line, lines)]).verdicts()) == {"kept"}


def test_a_line_of_a_text_file_is_an_item_unless_it_ends_a_wrapped_sentence(tmp_path, evals):
    wrapped = "When the barley had all been ground he thought himself\nthe happiest of millers."
    (evals / "a.txt").write_text(f"{wrapped}\nWho wrote Moby Dick?\n")
    run = checked(tmp_path, [on_a_line("the happiest of millers."), on_a_line("Who wrote Moby Dick?")])
    assert run.verdicts() == ["kept", "contaminated"]
    (sample,) = run.report("dedup")["sources"]["web"]["samples"]["contaminated"]
    assert (sample["match"]["place"], sample["match"]["words"]) == ("line 3", "Who wrote Moby Dick")


def test_the_short_sentences_of_a_real_book_match_no_real_page(tmp_path):
    book = " ".join(shared_data("books/en/1342-0.txt").read_text(encoding="utf-8").split())
    items = [{"q": text} for text in re.split(r"(?<=[.?!])\W* ", book) if len(text.split()) < 8]
    run = with_items(tmp_path, items, ["\n".join(real_texts(1000))])
    assert run.project.ledger("eval_ngrams").stored_facts["files"]["items.jsonl"] > 300
    assert run.verdicts() == ["kept"]


@pytest.mark.parametrize("content", ["", "Yes\nNo\n", "12 + 30\n"])
def test_an_entry_that_can_match_nothing_stops_the_run(tmp_path, evals, content):
    (evals / "labels.txt").write_text(content)
    with pytest.raises(UserError, match=r"labels\.txt' can match no document"):
        checked(tmp_path, ["text"], "evals/labels.txt")


def test_a_field_that_no_file_has_stops_the_run(tmp_path):
    with pytest.raises(UserError, match="names 'questoin', which no evaluation file has"):
        with_items(tmp_path, [{"question": QUESTION, "a": RIVER}], ["text"], decontaminate_fields=["questoin", "a"])
