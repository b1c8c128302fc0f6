import pytest

from corpusmill.errors import UserError
from support.cleaning import PROSE, Run


def run_on(folder, texts, *steps, **clean):
    return Run(folder, {"web": texts}, clean={"min_chars": 3, "steps": [f"support.users:{it}" for it in steps]} | clean)


def test_filters_and_dedup_see_the_new_text(tmp_path):
    texts = [
        "body\r\n-- Ann",
        "body\n-- Bob",
        "x\n-- a long footer",
        "\n-- only",
        {"text": "a\n--", "dropped": "redirect"},
    ]
    run = run_on(tmp_path, texts, "strip_footer", repair="safe")
    assert run.verdicts() == ["kept", "duplicate", "too_short", "empty", "redirect"] and run.kept() == ["body"]
    assert run.report("concatenate", "web")["sources"]["web"]["repairs"]["step_strip_footer"] == 4


def test_steps_follow_each_other_and_masking_follows_them(tmp_path):
    run = run_on(tmp_path, [{"text": PROSE, "meta": '{"url": "u"}'}], "describe", "strip_footer", mask="email")
    assert run.kept() == ["web en u email@example.com"]


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ("fussy", r"users:fussy raised UnicodeEncodeError.* at 1 in input \(id [0-9a-f]{32}\)"),
        ("forget", "returned None on the document at 0 in input"),
        ("half_a_character", "half a character in the document at 0"),
        ("absent", "clean.steps: .* has no function 'absent'"),
    ],
)
def test_a_failing_step_names_the_document(tmp_path, step, message):
    with pytest.raises(UserError, match=message):
        run_on(tmp_path, ["plain", "café"], step)
