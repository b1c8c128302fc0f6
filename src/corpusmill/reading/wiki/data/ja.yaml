# Japanese Wikipedia.

words: {thousands: ",", decimal: "."}

link_sections:
  - 脚注, 注釈, 注, 出典, 出典・脚注, 脚注・出典, 参照, 参考文献, 参考資料, 関連文献, 関連書籍, 関連項目, 外部リンク

templates:
  仮リンク, ill, ill2, 日本語版にない記事リンク: "{label|1}"
  interlang: "{3|2}"
  読み仮名, 読み仮名 ruby不使用, 読み, ルビ, ruby: "{1}<<（{2}）>>"
  /([A-Z][a-z])/: "{1}"
  lang-*-short: "<<{0:language}: >>{1}"
  llang: "<<{言語記事名}: >>{2}"
  ipa: "&#91;{1}&#93;"
  ipa2, jis2004フォント, 補助漢字フォント, 拡張漢字, cp932フォント, 傍点, 太字, ilq, 簡体字, 繁体字, 下げ核: "{1}"
  要出典, 要出典範囲, いつ範囲, 誰範囲, 誰範囲2, 独自研究範囲, 要検証範囲, 疑問点範囲: "<<{1}>>"
  生年月日と年齢, 死亡年月日と没年齢: ["{4}年{5:unpadded}月{6:unpadded}日", "{1}年<<{2:unpadded}月>><<{3:unpadded}日>>"]
  年数, 年齢: {function: age}
  和暦: "{1}年"
  ウィキ座標, ウィキ座標度分, ウィキ座標度分秒: {function: coordinates}
  引用: "\n\n{1}\n\n"

citations:
  - kotobank, twitter, facebook, instagram, pdflink, 公式ウェブサイト

silent:
  - refnest, いつ, 誰, 誰2, どこ, 要ページ番号, 要曖昧さ回避, 要検証, リンク切れ, 出典無効, 脚注ヘルプ, color sample, no col break
  - "デフォルトソート:, normdaten"
