# English Wikipedia: the templates that put English words on the page.

words: {thousands: ",", decimal: "."}

language_names:
  grc: Ancient Greek
  grc-gre: Greek
  grc-koi: Koinē Greek
  grc-dor: Doric Greek
  gkm: Medieval Greek
  rus: Russian
  ber: Berber
  nah: Nahuatl
  bn: Bengali
  cmn: Mandarin
  sh: Serbo-Croatian
  sr-cyrl: Serbian Cyrillic

link_sections:
  - Notes and references, References and notes, Citations, Sources, Source, Works cited, Cited works, Cited sources
  - Explanatory notes, Endnotes, General references, General bibliography, General sources, General and cited sources
  - General and cited references, Sources and references, References and further reading, Notes and citations
  - Additional reading, Suggested reading, Literature cited, Related topics, Related pages, Related articles, Links
  - Other websites, External resources, External links and references, References and external links, Gallery

templates:
  as of, asof: {function: as_of}
  circa, c., ca, ca.: "c.<< {1}>><< – c. {2}>>"
  floruit, fl., fl: "fl.<< {1}>><<–{2}>>"
  reign, r.: "r. {1}<<–{2}>>"
  born in, b.: "b.<< {1}>>"
  died in, d.: "d.<< {1}>>"
  née, nee: "née<< {1}>>"
  né: "né<< {1}>>"
  aka, a.k.a.: "a.k.a.<< {1}>>"
  bce, bc, ce, ad: ["{1=link:hidden}{2} {template:upper}", "<<{1} >>{template:upper}"]
  ? birth date, birth date and age, death date, death date and age, start date, start date and age, end date, dob, bda
  : ["{df:hidden}{3:unpadded} {2:month} {1}", "{2:month} {3:unpadded}, {1}", "<<{2:month} >>{1}"]
  dts, date table sorting: ["{2:month} {3:unpadded}, {1}", "<<{2:month} >>{1}"]
  date, birth-date, death-date, start-date, end-date, birth year and age, death year and age: "{1}"
  oldstyledate: ["{1} {2} &#91;O.S. {3} {4}&#93;", "{1} &#91;O.S. {3}&#93; {2}"]
  oldstyledateny: "{1} &#91;O.S. {2}&#93;"
  oldstyledatedy: "{1} {2} &#91;O.S. {3}<< {4}>>&#93;"
  year: {function: current_year}
  fossil range, mya, ma: ["{1} to {2} million years ago", "{1} million years ago"]
  marriage: "{1}<< (m. {2})>>"
  post-nominals, postnom, post-nom: "{* }"

  langx:
    - "{label=none:hidden}{text|2}"
    - "<<{1:language}: >>{text|2}<<, romanized: {translit|3}>><<, lit. '{lit|translation|4}'>>"
  lang-*:
    - "{label=none:hidden}{text|1}"
    - "<<{0:language}: >>{text|1}<<, romanized: {translit|r|2}>><<, lit. '{lit|translation|3}'>>"
  zh, lang-zh, chinese:
    - "{labels=no:hidden}{c|s|t|1}<<; {p}>><<; '{l}'>>"
    - "simplified Chinese: {s}; traditional Chinese: {t}<<; pinyin: {p}>><<; Wade–Giles: {w}>><<; lit. '{l}'>>"
    - "Chinese: {c|s|t|1}<<; pinyin: {p}>><<; Wade–Giles: {w}>><<; Jyutping: {j}>><<; lit. '{l}'>>"
    - "pinyin: {p}"
  korean:
    - "{labels=no:hidden}{hangul|1}<<; {hanja|2}>><<; {rr|3}>>"
    - "Korean: {hangul|1}<<; Hanja: {hanja|2}>><<; RR: {rr|3}>><<; MR: {mr|4}>><<; lit. {lit}>>"
  native name: "{2}<< ({1:language})>>"
  lit, lit., literal translation, literally: "lit.<< '{1}'>><< or '{2}'>>"
  translation, trans: "transl.<< {1}>>"
  gloss, gl: "'{1}'"
  etymology, ety: "from<< {1:language}>><< {2}>><< '{3}'>><< and {4:language}>><< {5}>><< '{6}'>>"
  /L([1-5])/: "L<sub>{0}</sub>"
  ah: "AH {1}"
  inrconvert: ["₹{1:number} crore{2=c:hidden}", "₹{1:number} lakh{2=l:hidden}", "₹{1:number} million{2=m:hidden}",
    "₹{1:number} billion{2=b:hidden}", "₹{1:number}"]
  lord: "LORD"

  ss, mv, ms, rv, ins, ps, sv: ["{3=2:hidden}{1}", "{3=6:hidden}{template:upper} {1}", "{template:upper} {1}<< ({2})>>"]
  ship: ["{4=2:hidden}{2}", "{4=3:hidden}{2}<< ({3})>>", "{4=6:hidden}{1} {2}", "<<{1} >>{2}<< ({3})>>"]
  sclass, sclass2, sclass-, sclass2-: ["{3=4:hidden}{1} class", "{3=5:hidden}{1}", "{1}-class {2}"]
  gs: ["{3=2:hidden}{1}", "German submarine {1}"]
  ov: ["{1=099:hidden}Challenger", "{1=101:hidden}Enterprise", "{1=102:hidden}Columbia", "{1=103:hidden}Discovery",
    "{1=104:hidden}Atlantis", "{1=105:hidden}Endeavour"]
  stn, station, rws, stnlnk, stl: ["{template=stl:hidden}{2}", "{1}"]
  fb, fbw, ru, cr, bk, ih: "{name|1:country}"
  nfl year, nba year, mlb year, mlby, by, baseball year, f1, fy, ytv, 24hlm: "{1}"
  railgauge, track gauge, rail gauge: ["{1=sg|1=ussg|1=uksg|1=1435:hidden}1,435 mm", "{1}"]
  height: ["{m} m", "{cm} cm", "{ft} ft<< {in} in>>"]
  bibleverse, bibleref, bibleref2, bible verse, bibleverse-lb: "{1} {2}"
  bibleverse-nb: "{2}"
  qref, quran: "{1}<<:{2}>>"
  usc, unitedstatescode: "{1} U.S.C. § {2}"
  uscsub: "{1} U.S.C. § {2}<<({3})>><<({4})>>"
  ussc: "<<{name}, >>{volume|1} U.S. {2}<< ({year|3})>>"
  us patent: "U.S. patent {1:number}"
  p., pp., vol., no.: "{template:lower}<< {1}>>"
  nyse, nasdaq, lse, tsx, asx: "{template:upper}: {1}"
  ordinal, ord: "{1:ordinal}"
  see below: "see below"
  see above: "see above"
  crossreference, crossref, xref: "{1}"

citations:
  - eb1911, 1911, 1728, catholic, dnb, sep, iep, inpho, philpapers, mathworld, mactutor*, mathgenealogy, planetmath
  - find a grave, allmusic, discogs *, twitter, facebook, instagram, worldcat*, ol author, isfdb *, tcmdb *, wikiatlas

silent:
  - inflation-fn, inflation/fn, rf, gr, explain, request quotation, not verified in body, quantify, weasel*, peacock*
  - who says, page number missing, quote without source, editoriali*, full, notinsource, more
  - citation broken, nonspecific, self-published*, importance*, relevance*, undue*, pn, qn, vn, what, whom, who?
  - by whom?, when?, efn-ua, engvarb, italic title, hndis, disambig*, dablink, pronunciation, merge*, cleanup*, more *, refimprove
