# Turkish Wikipedia.

words: {thousands: ".", decimal: ","}

link_sections:
  - Kaynakça, Kaynaklar, Kaynak, Dış bağlantılar, Dış bağlantı, Ayrıca bakınız, Notlar, Dipnotlar, Dipnot, Referanslar
  - Konuyla ilgili yayınlar, Bibliyografya, İlgili maddeler, İleri okuma, Ek okuma, Bakınız, Galeri

templates:
  dönüştürme, dönüştür, çevir: {function: convert}
  dil: "{2}"
  dil-*: "<<{0:language}: >>{1}<<, {2}>>"
  alm: "(Almanca)"
  i̇ng, ing: "(İngilizce)"
  doğum tarihi, doğum tarihi ve yaşı, ölüm tarihi, ölüm tarihi ve yaşı, başlangıç tarihi, bitiş tarihi:
    "<<{3:unpadded} >><<{2:month} >>{1}"
  tarih, küçük, büyük, kısaltma, kısa, kaydırma yok, altı çizili: "{1}"
  yaş: {function: age}
  yaklaşık, circa, y.: "y.<< {1}>>"
  hükümdarlık, saltanat, reign: "h. {1}<<–{2}>>"
  mö: "MÖ<< {1}>>"
  ms: "MS<< {1}>>"
  kesir: ["{1} {2}/{3}", "{1}/{2}", "1/{1}"]
  renk, yazı rengi: "{last}"
  bayrak, bayraklı ülke: "{1:country}"
  kardeş şehir: "\n* {1}<<, {ülke|2}>>\n"
  koordinat, koord: {function: coordinates}
  alıntı, söz, blok alıntı: "\n\n{metin|alıntı|text|1}\n\n<<— {yazar|2}>>\n\n"
  japonca: "{1}<< ({2})>>"
  çince: "Çince: {c|s|t|1}<<; pinyin: {p}>>"
  dillerarası bağlantı, diller arası bağlantı: "{lt|1}"

citations:
  - "* kaynağı, kaynak, webarşiv, resmî site, resmi site"

silent:
  - kaynak belirt, kaynak göster, kaynaksız, olgu, kb, kdş, not, ölü bağlantı, kırık bağlantı, kim, ne zaman, şüpheli
  - "* bilgi kutusu, bilgi kutusu*, *taslak, ana, ana madde, ayrıca bakınız, bakınız, diğer anlamı, kaynakça"
  - "bayraksimge, bayrak simge, otorite kontrolü, vikisöz, vikiyolculuk, varsayılansıralama:"
