# Chinese Wikipedia. Template names come in both scripts.

words: {thousands: ",", decimal: ".", conversion: "（{}）"}

unit_names:
  {km: 公里, m: 米, cm: 厘米, mm: 毫米, mi: 英里, nmi: 海里, ft: 英尺, in: 英寸, yd: 码, km2: 平方公里, m2: 平方米,
   ha: 公顷, acre: 英亩, sqmi: 平方英里, sqft: 平方英尺, m3: 立方米, L: 升, kg: 千克, g: 克, t: 吨, lb: 磅, oz: 盎司,
   LT: 长吨, ST: 短吨, kn: 节, km/h: 公里每小时, mph: 英里每小时, kW: 千瓦, hp: 马力}

link_sections:
  - 参见, 參見, 参看, 參看, 参阅, 參閱, 另见, 另見, 相关条目, 相關條目, 相关链接, 相關連結, 外部链接, 外部連結, 外部连接
  - 外部連接, 外部鏈接, 外部连结, 参考文献, 參考文獻, 参考资料, 參考資料, 参考来源, 參考來源, 参考, 參考, 参考书目, 參考書目
  - 资料来源, 資料來源, 来源, 來源, 注释, 註釋, 注釋, 注解, 註解, 註記, 脚注, 腳註, 註腳, 备注, 備註, 延伸阅读, 延伸閱讀
  - 扩展阅读, 擴展閱讀, 研究书目, 研究書目, 参考网址, 參考網址

templates:
  le, link-*, ilh, internal link helper/*, lj, ld, lk: "{d|3|1}"
  tsl, translink: "{4|3|2}"
  lang-*: "<<{0:language}：>>{1}<<，{2}>>"
  langx: "<<{1:language}：>>{2}<<，{3}>>"
  jpn: "{j|1}"
  nihongo: ["{1}（{2}<<，{3}>>）", "{1|2|3}"]
  bd: "<<{1}>><<{2}>>—<<{3}>><<{4}>>"
  ? birth date, birth date and age, death date, death date and age, start date, end date, 出生日期, 逝世日期
  : "{1}年<<{2:unpadded}月>><<{3:unpadded}日>>"
  as of, 截至: "截至{1}年<<{2:unpadded}月>><<{3:unpadded}日>>"
  circa: "约<<{1}>>"
  bc: "前{1}年"
  单位转换, 單位轉換: {function: convert}
  地区用词, 地區用詞: "{cn|zh-cn|tw|zh-tw|hk}"
  僻字, 缺字, 专名, 專名, 专, 專, 书, 書, 着重, 著重, 小, 大, 楷体, 楷體, 示亡号, 示亡號, 注音, 请求来源, 請求來源: "{1}"
  书名, 書名, 《: "《{1}》"
  fact, 来源请求, 來源請求, 查证请求, 查證請求: "<<{1}>>"
  引文, 引用, 引言: "\n\n{text|1}\n\n"
  pinyin, 拼音: "{1}"

citations:
  - /[A-Z][a-z]/, zh-*, 官方网站, 官方網站

silent:
  - 注, 註, reftag, notefoot, 參, 参, 失效链接, 失效連結, 主条目, 主條目, 参见, 參見, 消歧义, 消歧義, 各地中文名, *小作品
