"""SemEval's XML: `aspectTerm` of 2014 and MAMS, and `Opinion` of 2015 and 2016."""

from collections.abc import Iterator
from pathlib import Path
from xml.etree.ElementTree import Element, ParseError

from defusedxml import DefusedXmlException, ElementTree

from absa_jax.data.fields import checked_span, parse_polarity, place_terms
from absa_jax.data.problems import Problem, unreadable
from absa_jax.errors import DataError
from absa_jax.schema import Opinion, Record, Span

_LAYOUT = (
    "A sentence should look like: <sentence><text>Cold soup</text><aspectTerms><aspectTerm "
    'term="soup" polarity="negative" from="5" to="9"/></aspectTerms></sentence>'
)


def parse_document(content: str, path: Path) -> Iterator[Record | Problem]:
    try:
        root = ElementTree.fromstring(content.lstrip())
    except ParseError as error:
        raise DataError(f"{path} is not well-formed XML ({error}). Correct it there.") from None
    except DefusedXmlException:
        raise DataError(f"{path} declares XML entities. Write their text out.") from None
    sentences = _find(root, "sentence")
    if not sentences:
        raise DataError(f"{path} has no <sentence>. {_LAYOUT}")
    if sum(len(_labels(sentence)) for sentence in sentences) < len(_labels(root)):
        raise DataError(f"{path} has labels that are outside every <sentence>. {_LAYOUT}")
    for number, sentence in enumerate(sentences, 1):
        origin = f"{path}, sentence {number}"
        try:
            text = "".join(_find(sentence, "text")[0].itertext())
            opinions = place_terms(text, (_opinion(text, label) for label in _labels(sentence)))
        except IndexError:
            yield unreadable(origin, "there is no <text>", _LAYOUT)
        except ValueError as error:
            yield unreadable(origin, error, _LAYOUT)
        else:
            yield Record(text, opinions, sentence.get("id"), origin=origin, is_sentence=True)


def _find(parent: Element, *tags: str) -> list[Element]:
    return [element for element in parent.iter() if element.tag.lower() in tags]


def _labels(parent: Element) -> list[Element]:
    return _find(parent, "aspectterm", "opinion")


def _opinion(text: str, label: Element) -> Opinion:
    fields = {name.lower(): value.strip() for name, value in label.items()}
    polarity = parse_polarity(fields["polarity"]) if fields.get("polarity") else None
    return Opinion(_aspect(text, fields), fields.get("category"), polarity=polarity)


def _aspect(text: str, fields: dict[str, str]) -> Span | None:
    if not {"term", "target", "category"} & fields.keys():
        raise ValueError("a label has no 'term' and no 'target'")
    words = fields.get("term", fields.get("target", "NULL"))  # Laptops of 2016 have no target.
    if words == "NULL":
        return None
    if "from" not in fields and "to" not in fields:
        return Span(words)
    offsets = fields.get("from", ""), fields.get("to", "")
    if not all(map(str.isdecimal, offsets)):
        raise ValueError(f"'from' and 'to' of {words!r} are not both numbers")
    return checked_span(text, "aspect", words, *map(int, offsets))
