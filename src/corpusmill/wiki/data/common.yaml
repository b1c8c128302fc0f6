hidden_namespaces: ["File, Image, Category, Datei, Kategorie, Dosya, Kategori"]
link_sections: ["References, External links, See also, Notes, Further reading"]
templates:
  "formatnum:": "{1:number}"
  lang: "{2}"
  convert: "{1:number} {2}"
  quote: "\n\n{text|1}\n\n"
