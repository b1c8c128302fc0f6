# French Wikipedia.

words: {thousands: " ", decimal: ","}

link_sections:
  - Notes et références, Références et notes, Références, Référence, Voir aussi, Annexes, Annexe, Liens externes
  - Lien externe, Articles connexes, Article connexe, Liens internes, Bibliographie, Sources, Source, Webographie
  - Pour approfondir, Pour en savoir plus, Notes et sources, Sources et références, Compléments, Galerie, Liens

templates:
  date, date-, date de naissance, date de décès, date de naissance-, date de décès-, date sport, date triable:
    {function: french_date}
  unité, nombre, nb, num, nbr, tmp, température, unite: {function: french_quantity}
  unité/2: "{1:number} {2} {3:number}<< {4}>><<<sup>{5}</sup>>>"
  dunité: "{1:number} × {2:number}<< {3}>>"
  tunité, volume: "{1:number} × {2:number} × {3:number}<< {4}>>"
  conversion: "{1:number} {2}"
  euro, euros: "<<{1:number} >>€"
  dollar, dollars: "<<{1:number} >>$"
  "%": "{1:number} %"
  heure, heures: "{1} h<< {2}>><< {3}>>"
  durée: "<<{1} j >><<{2} h >><<{3} min >><<{4} s>>"
  "/(?i)(-?s(?:2|p|ap| mini)?|-?siècle|-?mi?|-?millénaire)-?/": {function: french_century}
  '/([IVXL]+(?:e|er)) s(?:iècle|\.)?/': "{0} siècle"
  '/([IVXL]+(?:e|er) (?:siècle|millénaire)s?(?: av\. J\.-C\.)?)/': "{0}"
  /((?:[0-9]+|[IVXLC]+)(?:e|es|er|ers|re|res|d|de|nd|nde|ème))/: "{0}<< {1}>>"
  /([0-9IVXL]+(?:e|er|re) \w+)/: "{0}"
  /([IVXL]+)/: "{0}"
  /((?:[A-ZÉ][a-zéèïç-]+ )+(?:[IVX]+|Ier|Ire))/: "{0}"
  e, ème, è: ["<sup>{1}</sup>", "e"]
  er, re, ère, es, ers, res: "{template:lower}"
  o: "o"
  km/h, m/s: "<<{1:number} >>{template:lower}"
  °c: "<<{1:number} >>°C"
  arrondissement: "{1}e arrondissement<< de {2}>>"
  graphie: "‹ {1} ›"
  espace, espace insécable, espace fine, tab: "&nbsp;"
  réf bible: "{1} {2}<<,{3}>>"
  "2": "²"
  "3": "³"
  /([CKM]?[Mm])2/: "{0:lower}²"
  /([CKM]?[Mm])3/: "{0:lower}³"
  ind, indice: "<sub>{1}</sub>"
  x10: " × 10<sup>{1}</sup>"
  fchim, formule chimique: {function: chemical}
  rom, rom-maj, rom-min, romain, nombre en romain: "{1:roman}"
  n°, no, numéro, numéro avec majuscule: "nº<< {1}>>"
  n°s, nos, numéros: "nºs<< {*, }>>"
  p., pp., t., vol., chap., art., éd., coll., fig., col., cf., ibid., op. cit., env.: "{template:lower}<< {1}>>"
  etc., etc: "etc."
  c.-à-d., càd, cad: "c.-à-d."
  av jc, avjc, av. j.-c., av. jc: "<<{1} >>av. J.-C."
  ap jc, apjc, apr jc, ap. j.-c., apr. j.-c.: "<<{1} >>apr. J.-C."
  jc, j.-c.: "J.-C."
  m., mm., mme, mmes, mlle, mlles, me, mgr, dr, pr, st, ste, cie, lt, gal: "{template}<< {1}>>"
  vers: "v.<< {1}>>"
  "…, ...": "&#91;…&#93;"
  sic: "<<{1} >>&#91;sic&#93;"
  incise: ["{2|stop:hidden}— {1}", "— {1} —"]
  ? abréviation, abréviation discrète, abrd, pc, petites capitales, petit, grand, souligner, gras, italique, nobr,
    nobr romains, romains, insécable, référence nécessaire, refnec, refnéc, ref nec, référence souhaitée, refsou,
    référence insuffisante, refins, référence à confirmer, refconf, référence incomplète, refinc, citation nécessaire,
    passage évasif, évasif, passage non neutre, non neutre, pas clair, style, douteux, interprétation personnelle,
    quand, qui, quoi, où, lequel, laquelle, lesquels, lesquelles, combien, comment, pourquoi, par qui, depuis quand,
    précision nécessaire, passage à actualiser, passage promotionnel, c'est-à-dire, source insuffisante,
    pertinence contestée, terme défini, dfn, ancre visible, latin, grec, taxon, tri
  : "<<{1}>>"
  couleur: "{2}"
  centrer, retrait, épigraphe: "\n\n{1}\n\n"
  souverain, souverain-, souverain3, monarque: ["{template=monarque:hidden}{1} {2}<< {3}>>", "{2|1:unqualified}"]
  souverain2, noble-: "{2|1:regnal}"
  noble: "{2|1:unqualified}"
  lien: "{texte|4|fr|1|trad}"
  lnobr, lnobr rom, page h, page h': "{2|1}"
  pays, drapeau2: "{1:country}"
  citation, cita, guillemets, guil: "« {1} »"
  '"': "“{1}”"
  citation étrangère: "« {2|1} »"
  citation bloc, citation longue, bloc citation: "\n\n« {1} »\n\n<<— {2}>>\n\n"
  citation bilingue bloc: "\n\n« {1} »\n\n<<« {2} »>>\n\n"
  début citation, début citation bloc: "\n\n« "
  fin citation, fin citation bloc: " »\n\n<<— {1}>>\n\n"
  colonnes: "\n{last}\n"
  liste simple, liste horizontale: "\n{1}\n"
  lang, langue: ["{1=rtl:hidden}{texte|3}", "{texte|2}<< ({trans})>>"]
  lang-*: "<<en {0:language} : >>{texte|1}<< ({2})>>"
  en lang, en langue: "en {1:language} : {2}"
  grec ancien, grec moderne: "{1}<< / {2}>><<, « {3} »>>"
  japonais: ["{1} ({2}<<, {3}>><<, {4}>>)", "{3} ({2}<<, {4}>>)", "{1|2|3}"]
  chinois: ["chinois simplifié : {s} ; chinois traditionnel : {t}<< ; pinyin : {p}>><< ; litt. « {l} »>>",
    "chinois : {c|s|t}<< ; pinyin : {p}>><< ; litt. « {l} »>>"]
  coréen: "{hangeul|hangul|1}<< ; {hanja|2}>>"
  arabe, hébreu, russe, cyrillique: "{1}"
  api, prononciation api, phon: "{1}"
  msapi, api-*: "/{1}/"
  isbn: "(ISBN {*, })"
  issn: "(ISSN {*, })"
  harv: "({1}<< {2}>><<, p. {p}>>)"
  harvsp: "{1}<< {2}>><<, p. {p}>>"

citations:
  - ouvrage, article, lien web, lien brisé, chapitre, lien archive, bibliographie, site officiel, mul, pdf, vid
  - /[A-Z][a-z]/

silent:
  - ",, note, ref, ancre, drapeau, article détaillé, articles détaillés, article connexe, article général, voir*"
  - palette*, portail, ébauche, autres projets, références, clr, saut, plume, commentaire biblio, prononciation, audio
  - traduction/référence, lire en ligne, section *, à sourcer, sources secondaires, légende*, début de colonnes
  - fin de colonnes, wikidata, autorité, bases*, dictionnaires, liens
