# German Wikipedia.

words: {thousands: ".", decimal: ","}

language_names: {la: Lateinisch, el: Griechisch}

link_sections:
  - Siehe auch, Weblinks, Weblink, Einzelnachweise, Einzelnachweis, Literatur, Anmerkungen, Quellen, Belege, Fußnoten
  - Nachweise, Referenzen, Einzelbelege, Einzelnachweise und Anmerkungen, Anmerkungen und Einzelnachweise
  - Literatur und Quellen, Quellen und Literatur, Weiterführende Literatur, Sekundärliteratur, Literatur (Auswahl)

templates:
  '"': ["„{text|1}“ (deutsch: „{übersetzung}“)", "„{text|1}“"]
  '"-*': "„{text|1}“<< (deutsch: „{übersetzung}“)>>"
  zitat, zitat-*:
    - "\n\n„{text|1}“\n\n<<„{übersetzung}“>>\n\n– {autor|2}<<: {quelle|3}>>\n\n"
    - "\n\n„{text|1}“\n\n<<„{übersetzung}“>>\n\n"
  inschrift: "\n\n{text|1}\n\n"
  /([A-Z][a-z]{1,2})S(?:-\w+)?/: "{0:language:lower}<< {1}>><< {2}>><<, deutsch ‚{de}‘>>"
  lang: "{2}<< {3}>><< ‚{de}‘>>"
  zh: "chinesisch {c|v|t|kurz}<<, Pinyin {p}>><< – „{b}“>>"
  ar, arf, faf, he: "{1|ar|w}<<, DMG {d}>><< ‚{b}‘>>"
  ipa, ipa-text: "{1}"
  ipa2, lautschrift: "&#91;{1}&#93;"
  ipa-phonem: "/{1}/"
  graphem: "⟨{1}⟩"
  kapitälchen, person, polytonisch, versalien, kursiv, fett, nowrap, oberstrich, unterstrichen, taste: "{1}"
  farbe: "{2}"
  höhe:
    - "{1:number} m ü. NHN{2=de-nhn|2=de:hidden}"
    - "{1:number} m ü. NN{2=de-nn:hidden}"
    - "{1:number} m ü. A.{2=at:hidden}"
    - "{1:number} m ü. M.{2=ch|2=li:hidden}"
    - "{1:number} m s.l.m.{2=it:hidden}"
    - "{1:number} m"
  formatzahl, formatnum, zahl, nts: "{1:number}"
  maß, einheit: "{1:number} {2}"
  bruch: ["{1} {2}/{3}", "{1}/{2}", "1/{1}"]
  zahlexp: "<<{1:number} · >>10<sup>{2}</sup><< {3}>>"
  datum: "{1:unpadded}. {2:month}<< {3}>>"
  formatdate: "{1:date}"
  sortkey: "{2|1}"
  sortkeyname, personzelle: "{1} {2}"
  "§, §§, art.": "{template} {1}"
  b: "{1} {2}<<,{3}>> EU"
  bb: "{2}<<,{3}>> EU"
  bibel: "({1} {2}<<,{3}>> EU)"
  sure: "Sure {1}<<:{2}>>"
  rfc-internet: "RFC {rfc|1}"
  schiff: "{2}"
  sic: "<<{1} >>&#91;sic!&#93;"
  mehrspaltige liste: "\n{liste|1}\n"

citations:
  - literatur, internetquelle, webarchiv, bibisbn, dnb*, ndb, adb, bbkl, hls, öbl, ddb, pgda, pgdw, zeno*, toter link

silent:
  - anker, absatz, hauptartikel, siehe auch, begriffsklärung*, weiterleitungshinweis, dieser artikel, normdaten
  - "personendaten, navigationsleiste *, folgenleiste*, belege*, zukunft, veraltet, fn, fnz, fnbox, sortierung:"
  - farblegende, lesenswert, exzellent, gesprochene version, wikibooks, schwesterprojekte, seitentitel*
