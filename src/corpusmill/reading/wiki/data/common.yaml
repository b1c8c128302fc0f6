# Rules for every wiki. Most wikis have copied these templates from the English one, names included.
# Outside English, a pattern serves only where the dump has no page for the template that can be expanded.
# docs/reference/wikipedia.md describes the format.

# Files and categories. A dump's header names them too, but leaves out the aliases.
hidden_namespaces:
  - File, Image, Category, Fichier, Catégorie, Datei, Bild, Kategorie, Dosya, Resim, Kategori
  - 文件, 檔案, 档案, 图像, 圖像, 图片, 圖片, 分类, 分類, ファイル, 画像, カテゴリ, 파일, 그림, 분류
  - Archivo, Imagen, Categoría, Ficheiro, Arquivo, Imagem, Categoria, Immagine, Fitxer, Imatge, Fișier, Categorie
  - Bestand, Afbeelding, Fil, Tiedosto, Kuva, Luokka, Plik, Grafika, Kategoria, Soubor, Fájl, Kép, Kategória
  - Файл, Изображение, Картинка, Зображення, Категория, Категорія, Датотека, Категорија, Αρχείο, Εικόνα, Κατηγορία
  - ملف, صورة, تصنيف, پرونده, تصویر, رده, קובץ, תמונה, קטגוריה, Berkas, Tập tin, Hình, Thể loại
  - चित्र, श्रेणी, ચિત્ર, શ્રેણી

# Sections with these headings go unread. Others are judged by what they hold.
link_sections:
  - See also, References, Reference, External links, External link, Further reading, Notes, Footnotes, Bibliography

templates:
  # The page and its date
  pagename, fullpagename, basepagename, pagenamebase: "{pagename}"
  currentyear: {function: current_year}
  age, age in years: {function: age}

  # Characters
  "!, pipe": "&#124;"
  "=": "="
  "!(, lsqb": "&#91;"
  ")!, rsqb": "&#93;"
  "', `": "&#39;"
  "'s": "&#39;s"
  "' \", '\", single+double": "&#39;\""
  "\" ', \"', double+single": "\"&#39;"
  "-\", \"": "\""
  "-'": "&#39;"
  nbsp, nbs, space, spaces, sp, thinsp, thin space, hsp, hair space, nnbsp, pad, ensp, emsp: ["{2:hidden}{* }", "&nbsp;"]
  ndash, endash, en dash, nsndns, --: "–"
  mdash, emdash, em dash, em-dash, mdashb: "—"
  snd, snds, spnd, sndash, spaced ndash, spaced en dash, dash: " – "
  nbhyph, nbh, hyphen: "-"
  ·, dot, middot: " · "
  •, bull: " • "
  ellipsis, ..., …: "…"
  degree, deg: "°"
  plusminus, ±: "±<<{1}>>"
  times: "×"
  minus: "−"
  pi: "π"
  colon: "&#58;"
  asterisk: "&#42;"
  dagger, extinct: "†"
  okina: "ʻ"
  ayin: "ʿ"
  hamza: "ʾ"
  prime: "<<{1}>>′"
  eqm: "⇌"
  br, break, pb, paragraph break: "<br>"
  music: ["{1=flat|1=b:hidden}♭", "{1=sharp|1=#:hidden}♯", "{1=natural:hidden}♮", "{1=time:hidden}{2}/{3}"]
  flat: "♭"
  sharp: "♯"

  # Wrappers that only style their argument
  ? nowrap, nobr, nobreak, avoid wrap, inline-block, small, smaller, midsize, big, larger, large, huge, em, strong,
    nobold, noitalic, bold, italic, italics correction, underline, u, overline, strikethrough, mono, code, kbd, samp,
    var, mvar, math, varserif, serif, sans-serif, smallcaps, small caps, sc, smallcaps all, smallcaps2, nocaps,
    unicode, polytonic, iast, pie, arabdin, semxlit, nastaliq, nq, big5, rtl-para, abbr, tooltip, abbrlink, dfn,
    longitem, not a typo, notatypo, typo, proper name, as written, text, plain text, sic?, visible anchor, vanchor,
    citation needed span, cn span, clarify span, highlight, mark, nowiki, script/*, no wrap, wrap, xt, tq,
    tone superscript, normal, sm, uc, lc, allcaps, stress
  : "{text|1}"
  center, centre, left, right, align, indent block: "\n\n{2|text|1}\n\n"
  color, colour, font color, fontcolor, background color, resize, fontsize, font, script, sort: "{text|last}"
  sup, superscript, exp: "<sup>{1}</sup>"
  sub, subscript: "<sub>{1}</sub>"
  su: "<<<sub>{b}</sub>>><<<sup>{p}</sup>>>"
  key press, keypress, key: "{*+}"
  tl, tlx: "{1}"
  sic: ["{hide:hidden}{*}", "<<{*} >>&#91;sic&#93;"]
  bracket, brackets, interp, interpolation: "&#91;{1}&#93;"
  parentheses, paren: "({1})"
  clarify, vague, specify, dubious span, original research span: "<<{text}>>"
  ruby: "{1}<< ({2})>>"

  # Links
  ill, illm, interlanguage link, interlanguage link multi: "{lt|1}"
  annotated link, anl, anli, w, wikt, wiktionary link, wp, link, gli, glossary link, pslink: "{2|1}"
  linktext: "{*}"
  section link, slink: "<<{1} >>§ {2}"
  url: "{2|1}"
  sortname: "{1} {2}"
  flag, flagcountry, flagu, flag country, flaglist: "{name|1:country}"
  /([A-Z]{3})/: "{0:country}"

  # Ships; the third argument chooses the parts of the name

  hms, uss, hmas, hmcs, hmnzs, hmis, sms, rms, usns, uscgc, usat, hmt, hmy, rfa:
    - "{3=2:hidden}{1}"
    - "{3=3:hidden}{1}<< ({2})>>"
    - "{3=6:hidden}{template:upper} {1}"
    - "{template:upper} {1}<< ({2})>>"

  # Other languages
  lang, rtl-lang, wikt-lang, wt: "{text|3|2}"
  transl, translit, transliteration, tlit, xlit: "{3|2}"
  langx: ["{label=none:hidden}{text|2}", "<<{1:language}: >>{text|2}<<, {translit|3}>><<, '{lit|translation|4}'>>"]
  lang-*-short, lang-*: ["{label=none:hidden}{text|1}", "<<{0:language}: >>{text|1}<<, {translit|r|2}>><<, '{lit|translation|3}'>>"]
  langwithname, rtl-langwithname: "{2}: {3}"
  nihongo, nihongo4: ["{1} ({2}<<, {3}>><<, {extra|4}>>)<< {extra2|5}>>", "{3} ({2}<<, {extra|4}>>)<< {extra2|5}>>", "{1|2|3}"]
  nihongo2: "{1}"
  nihongo3: ["{3} ({2}<<, {1}>><<, {4}>>)", "{1|2|3}"]
  nihongo foot: "{1|3}<<{post}>>"
  zh, lang-zh, chinese: ["{c|s|t|1}<<; {p}>><<; '{l}'>>", "{p|w|l}"]
  korean: "{hangul|1}<<; {hanja|2}>><<; {rr|3}>>"
  ipa, ipa-*: {function: pronunciation}
  ipac-en: {function: english_pronunciation}
  ipac-*: "&#91;{*}&#93;"
  ipablink, ipa2: "&#91;{2|1}&#93;"
  ipaslink: "/{2|1}/"
  ipalink, ipa link: "{2|1}"
  respell: {function: respelling}
  angbr, angle bracket, angbr ipa, vr, gph, grapheme: "⟨{1}⟩"
  audio, audio-ipa, audio-nohelp: "{2}"
  unichar: "U+{1:upper}<< {2:upper}>>"

  # Numbers, measurements and science
  convert: {function: convert}
  cvt: {function: convert_abbreviated}
  val: {function: value}
  nts, number table sorting, formatnum, formnum, number, commas, format number: "{1:number}"
  frac, fraction, sfrac: ["{1} {2}/{3}", "{1}/{2}", "1/{1}", "/"]
  gaps: "{* }<<×10<sup>{e}</sup>>><< {u}>>"
  percentage, percent, pct: {function: percentage}
  round, rnd, decimals: {function: round}
  e, x10^: "×10<sup>{1}</sup>"
  10^: "10<sup>{1}</sup>"
  sqrt, radic: "<<<sup>{2}</sup>>>√{1}"
  abs: "&#124;{1}&#124;"
  tmath: "${1}$"
  roman, rn: "{1:roman}"
  chem: {function: chemical}
  chem2: {function: chemical_equation}
  co2: "CO₂"
  h2o: "H₂O"
  nuclide, nuclide2, simplenuclide, simple nuclide: "{1}-{2}"
  overunderset, underset, overset: ["{3:hidden}{1}", "{2}"]
  mp, mpl, mpl-: ["({1}) {2}<sub>{3}</sub>", "{1}<<<sub>{2}</sub>>>"]
  solar mass: "<<{1} >>M☉"
  solar radius: "<<{1} >>R☉"
  solar luminosity: "<<{1} >>L☉"
  earth mass: "<<{1} >>M🜨"
  jupiter mass: "<<{1} >>MJ"
  coord, coor d, coor dm, coor dms: {function: coordinates}
  us$, usd: "US$<<{1:number}>>"
  cad, ca$, c$: "CA$<<{1:number}>>"
  aud, a$, au$: "A$<<{1:number}>>"
  nzd, nz$: "NZ$<<{1:number}>>"
  hkd, hk$: "HK$<<{1:number}>>"
  gbp, £: "£<<{1:number}>>"
  eur, euro, €: "€<<{1:number}>>"
  jpy, yen, ¥, cny: "¥<<{1:number}>>"
  inr, ₹, indian rupee: "₹<<{1:number}>>"
  rub, chf, sek, nok, dkk, pln, brl, zar, sgd, php, krw, pkr, dem, frf: "{template:upper}<< {1:number}>>"
  currency: "{1:number}<< {code|2}>>"
  format price, formatprice: "{1:number}"
  isbn, isbn2, isbnt: "ISBN {*, }"
  issn: "ISSN {*, }"
  oclc: "OCLC {*, }"
  doi: "doi:{1}"
  ietf rfc, rfc: "RFC {*, }"

  # Quotations and lists
  ? quote, blockquote, block quote, quotation, bquote, bq, quote frame, block indent, blockindent
  : - "\n\n{text|quote|content|1}\n\n— {author|sign|cite|2}<<, {title|source|3}>>\n\n"
    - "\n\n{text|quote|content|1}\n\n"
  quote inline, inline quote, qi: "\"{text|1}\""
  cquote, centered pull quote, pull quote, gquote: "\n\n{text|quote|quotetext|1}\n\n<<— {author|4}>>\n\n"
  poem quote, poemquote, poem, poetically break lines: "\n\n{text|1:verse}\n\n<<— {author|sign|2}>>\n\n"
  verse translation, text and translation: "\n\n{1:verse}\n\n<<{2:verse}>>\n\n"
  plainlist, plain list, flatlist, flat list, columns-list, column list, collist, div col: "\n<<{content|last:items}>>\n"
  bulleted list, blist, unbulleted list, ubl, ublist, ordered list, olist, numbered list: {function: list}
  hlist, hlist-comma, comma separated entries, cslist: "{*, }"
  term: "\n; {term|1}\n"
  defn: "\n: {defn|1}\n"
  /[Hh]arv(|nb|txt|p|col|colnb|coltxt)/: {function: author_date}

# A list item that starts with one of these is a reference, and goes as a whole.
citations:
  - cite *, cite, citation, vcite *, harvard reference, wikicite, webarchive, wayback, google books, youtube
  - official website, official, imdb *, dmoz, curlie, gutenberg*, internet archive*, librivox*, in lang, * icon

# No part of the prose: footnotes, maintenance notes, boxes and icons.
silent:
  - "sfn*, efn*, refn, r, rp, ref, note, ref label, note label, ref harvard, cref, cref2, fn, notetag, noteta"
  - reflist, notelist, refbegin, refend, cbignore, dead link, citation needed, cn, fact, when, who, which
  - where, why, by whom, according to whom, dubious, page needed, verify *, failed verification, * needed, * inline
  - "*-inline, or, unreliable *, update*, registration required, subscription required, open access"
  - infobox*, * infobox, taxobox, navbox, sidebar, authority control, portal*, commons*, wiktionary*, wikiquote*
  - wikisource*, *stub, short description, use *, anchor, anchors, clear*, -, toc*, main, main article, see also
  - further, about, for, redirect*, other uses*, otheruses*, distinguish, hatnote, legend*, multiple image, listen
  - nowrap begin, nowrap end, quote box, rquote, flagicon*, flag icon, flagdeco, increase, decrease, steady
  - shy, wbr, zwsp, zwj, lrm, rlm, 0
  - "defaultsort:, displaytitle:, div col end, col-*, colend, end, pp*, featured article, good article, link fa, link ga"
