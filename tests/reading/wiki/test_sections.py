"""Link sections, in languages whose headings no rule names."""

import pytest

from support.wiki import render

LEAD = "Text."
NOTES = "== Α ==\n<references/>"


@pytest.mark.parametrize(
    ("language", "sections"),
    [
        ("el", "== Δείτε επίσης ==\n* [[Μύλος]]\n== Εξωτερικοί σύνδεσμοι ==\n* [http://example.org Αρχείο]"),
        ("hy", "== Տես նաև ==\n* [[Ջրաղաց]]\n[[Կատեգորիա:Ա]]"),
        ("bn", "== আরও দেখুন ==\n* [[নদী]]"),
        ("uk", "== Джерела ==\n* Млини Поділля. — Київ, 1990."),
        ("uk", f"== Див. також ==\n* [[Млин]]\n* [[Вітряк]] — млин на вітрі\n{NOTES}"),
        ("pl", "== Bibliografia ==\nJan Nowak: Młyny. Kraków: Znak, 1990.\n\nMłyny wodne, ISBN 83-01-00000-0"),
        ("pt", "== Ligações ==\n*{{Link|pt|2=http://example.org|3=Sítio}} oficial"),
        ("nl", "== Bronnen ==\n=== Boeken ===\n* Smit, J. (1990). ''Molens''\n=== Web ===\n* https://example.org"),
    ],
)
def test_link_sections_go(language, sections):
    assert render(f"{LEAD}\n{sections}", language) == LEAD


def test_a_section_of_other_sites_goes_in_mid_article_too():
    wikitext = f"{LEAD}\n== Lenker ==\n* [http://example.org Arkiv]\n== Historie ==\nDen er gammel."
    assert render(wikitext, "no") == f"{LEAD}\n\nHistorie\n\nDen er gammel."


@pytest.mark.parametrize(
    "sections",
    [
        "== Note ==\nLa nota è un suono della scala.\n* [[Do]]\n* [[Re]]",
        "== Edizioni ==\nIl libro (ISBN 88-00-00000-0) vendette molte copie.",
        "== Storia ==\n[http://example.org La ditta] fu fondata da un mugnaio.",
        "== Seguito ==\n[[Mulini: il ritorno]] uscì poco dopo.\n* [[Mulino]]",
        "== Specie ==\n* [[Canis aureus]] Linnaeus, 1758\n* [[Canis lupus]] Linnaeus, 1758",
        "== Dischi ==\n* ''[[Mulini]]'' (1990)\n* ''[[Fiumi]]'' (1992)",
        "== Persone ==\n* [[Ada Riva]], pittrice\n* [[Ugo Riva]], mugnaio",
        "== Frazioni ==\n* [[Alto]]\n* [[Basso]]\n== Storia ==\nIl paese è antico.",
        "== A ==\n* [[Adda]]\n== B ==\n* [[Brenta]]",
        "== Fiumi ==\n" + "* [[Adda]]\n" * 30,
        "== Detti ==\n{{quote|Il fiume non aspetta.}}",
    ],
)
def test_content_stays(sections):
    text = render(f"{LEAD}\n{sections}\n{NOTES}", "it")
    headings = [line.strip("= ") for line in sections.split("\n") if line.startswith("=")]
    assert set(headings) <= set(text.split("\n"))


def test_only_one_list_of_pages_is_taken_for_the_related_ones():
    wikitext = f"{LEAD}\n== Frazioni ==\n* [[Alto]]\n== See also ==\n* [[Mulino]]"
    assert render(wikitext, "it") == f"{LEAD}\n\nFrazioni\n\nAlto"
