"""Templates that need more than a pattern. Rule files name them, as in `convert: {function: convert}`."""

from corpusmill.reading.wiki.calls import Rule
from corpusmill.reading.wiki.functions import convert, dates, french, italian, logic, notation

FUNCTIONS: dict[str, Rule] = {
    "convert": convert.convert,
    "convert_abbreviated": convert.convert_abbreviated,
    "as_of": dates.as_of,
    "age": dates.age,
    "current_year": dates.current_year,
    "if": logic.if_set,
    "if_equal": logic.if_equal,
    "switch": logic.switch,
    "expression": logic.expression,
    "percentage": logic.percentage,
    "round": logic.round_number,
    "value": notation.value,
    "chemical": notation.chemical,
    "chemical_equation": notation.chemical_equation,
    "coordinates": notation.coordinates,
    "pronunciation": notation.pronunciation,
    "english_pronunciation": notation.english_pronunciation,
    "respelling": notation.respelling,
    "author_date": notation.author_date,
    "list": notation.items,
    "french_date": french.date,
    "french_quantity": french.quantity,
    "french_century": french.century,
    "italian_biography": italian.biography,
}
