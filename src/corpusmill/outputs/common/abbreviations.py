"""Words whose full stop does not, or need not, end a sentence. All are written without their last dot.

CLDR's lists hold in their own languages. The lists here hold in any, and add what CLDR lacks.
"""

from functools import cache
from pathlib import Path

import orjson

_CLDR = orjson.loads((Path(__file__).with_name("cldr") / "suppressions.json").read_bytes())["suppressions"]
#: By language. Those of one letter or with several dots need no list.
_SUPPRESSED = {
    language: frozenset(entry[:-1] for entry in entries if entry[:-1].isalpha() and len(entry) > 2 and entry[-1] == ".")
    for language, entries in _CLDR.items()
}
IN_CLDR = frozenset[str]().union(*_SUPPRESSED.values())


def is_cldr_abbreviation(word: str, passage: str, *, before_number: bool) -> bool:
    """Whether CLDR lists it for the passage's language. Many short months are words too, such as Spanish `mar`."""
    if word not in IN_CLDR:
        return False
    from corpusmill.clean.language import main_language

    language = main_language(passage)
    return word in _SUPPRESSED.get(language, ()) and (before_number or word.lower() not in _calendar_words(language))


@cache
def _calendar_words(language: str) -> frozenset[str]:
    from babel import Locale

    locale = Locale(language)
    names = (*locale.months["format"]["abbreviated"].values(), *locale.days["format"]["abbreviated"].values())
    return frozenset(name.lower().removesuffix(".") for name in names)


def _words(text: str) -> frozenset[str]:
    return frozenset(text.split())


#: Something always follows these. Compared as written and with a first capital, since `Sen.` and `sen.` differ.
LEADING = _words(
    """
    Mr Mrs Ms Mx Messrs Mme Mlle MM Dr Drs Prof Rev Revd Fr Msgr Hon Pres Gov Sen Sens Rep Reps Amb Atty Supt Insp Det
    Gen Col Maj Capt Cpt Lt Lieut Sgt Cpl Pvt Adm Cmdr Brig Assoc Asst Ste Mt Ft Rt MR MRS DR
    e.g i.e cf vs v viz approx esp incl
    Doç Yrd Öğr Gör Arş Uzm Op Av Sn Hz Alb Yzb Bnb Tğm Org Korg Tümg Tuğg Müh Ecz Dt bkz örn krş çev haz
    Hr Frl z.B d.h bzw vgl ggf sog Sra Srta Dra Dña Sig Dott
    ул вул бул просп пер пл наб пос дер оз проф акад доц тов св ср напр англ лат греч нем
    κκ δρ καθ βλ αγ οδ λεωφ պրն պրոֆ
    डॉ डा प्रो श्री श्रीमती सौ स्व पं कु मो लि ડૉ ડો પ્રો શ્રી શ્રીમતી સ્વ કુ મિ તા દા.ત
    ডা ডাঃ ড মো মি திரு திருமதி டா డా శ్రీ ಡಾ ಶ್ರೀ ഡോ ശ്രീ ਡਾ ਪ੍ਰੋ ਸ
    """
)

#: Latin letters spelt out, which serve as initials in Devanagari and Gujarati. Those that often end a sentence as
#: ordinary words, such as की and થી, are left out.
SPELT_INITIALS = _words(
    """
    ए बी सी डी ई एफ जी एच आई जे के एल एम एन ओ पी क्यू आर एस टी यू वी व्ही डब्ल्यू एक्स वाई जेड
    એ બી સી ડી ઈ ઇ એફ જી એચ આઈ આઇ જે કે એલ એમ એન પી ક્યુ આર એસ ટી યુ વી ડબ્લ્યુ એક્સ વાય ઝેડ
    """
)

#: These lead into a number. Compared in lower case.
BEFORE_NUMBER = _words(
    """
    no nos nr vol vols p pp fig figs ch chap sec sect art para eq op ca c b d r fl est ext tel ver pt rs
    jan feb mar apr jun jul aug sep sept oct nov dec
    s sf ss md ö yak bd abs
    рис табл стр гл ст илл ок тел кв σελ αρ εικ κεφ रु रू ई.स રૂ ઈ.સ ઇ.સ નં
    """
)

#: These end a sentence only if an `OPENERS` word follows. So do initials and dotted forms such as `U.S`.
EITHER = _words(
    """
    etc al Inc Ltd Co Corp Bros Jr Sr Esq St ST Ave Blvd Rd Dept Univ Assn Ph.D ed eds ibid misc ft lb lbs oz sq
    Mon Tue Tues Thu Thur Thurs Fri Calif Fla Ga Va Pa Conn Mich Minn Tenn Ariz Colo Okla Wis
    vb vd yy Cad Sok Mah Apt Şti Üniv İng Fr Alm Lat Yun Ar Far Osm usw
    см См им др пр гг вв тыс млн млрд руб коп обл κλπ κτλ εκατ δισ
    """
)

#: Common first words of a sentence that are rarely part of a name.
OPENERS = _words(
    """
    The This That These Those There Then Thus Therefore However Meanwhile Although Though But And So Yet Also Still
    A An I He She It We They You His Her Its Our Their My Your In On At As If For From By With To After Before
    When While Where What Why Who How Since Because Some Many Most All Each Both Such Not Now Here Today Mr Mrs Ms
    Bu Bunlar Bunun Buna Şu O Onun Ancak Ama Fakat Ayrıca Daha Sonra Böylece Bir Her
    Der Die Das Den Dem Ein Eine Er Sie Es Ich Wir Im Am Dann Danach Dabei Doch Aber Nach Seit Bei Mit Diese Dieser
    Он Она Оно Они Я Мы Вы Это Этот Эта Эти Его Её Их В На По С К Из За Для При После Но А И Однако Потом Затем Там Так
    Ο Η Το Οι Τα Αυτό Στο Στη Στην Από Με Για El La Los Las En Le Les Il Elle Os
    """
)

#: A number with a dot after one of these is a German ordinal.
BEFORE_ORDINAL = _words(
    """
    der die das des dem den ein eine einem einen einer eines am im vom zum zur beim ins ans aufs ab bis seit als
    sein seine seinem seinen seiner seines ihr ihre ihrem ihren ihrer ihres jede jedem jeden jeder jedes
    """
)

#: A number with a dot before one of these is a German date.
MONTHS = _words("Januar Februar März April Mai Juni Juli August September Oktober November Dezember Jahrhundert")
