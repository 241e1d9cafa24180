"""The problems that one labelled text shows by itself."""

from collections import defaultdict
from collections.abc import Hashable, Iterator

from absa_jax.data.problems import Kind, Problem
from absa_jax.metrics import identify
from absa_jax.opinion_tree.alignment import align
from absa_jax.opinion_tree.linking.targets import MOST_LABELS, hold
from absa_jax.schema import TERM_PARTS, Opinion, Parts, Record, Span, TaskName, Words
from absa_jax.text import PLAIN_RULES, TREEBANK_RULES
from absa_jax.text.sentences import MAX_REVIEW, split_sentences

Finding = tuple[Kind, Opinion, str]


def check(record: Record, task: TaskName, parts: Parts) -> Iterator[Problem]:
    """`parts` are those that the whole set has."""
    if len(record.text) > MAX_REVIEW:
        length = f"{len(record.text):,} characters, and the limit is {MAX_REVIEW:,}."
        yield Problem(Kind.UNREADABLE, record.origin, length)
        return
    if not record.annotated:
        yield Problem(
            Kind.UNREADABLE, record.origin, "it has no labels, and no empty list of them."
        )
    if not record.opinions:
        return
    rules = TREEBANK_RULES if task == "polarity" else PLAIN_RULES
    words = rules.find_words(record.text)
    findings = [*_terms(record, words, parts), *_labels(record, parts)]
    if task != "polarity":
        findings += [*_clashes(record, words, task), *_across_sentences(record)]
    for kind, opinion, message in findings:
        yield Problem(kind, opinion.origin or record.origin, message)


def _terms(record: Record, words: Words, parts: Parts) -> Iterator[Finding]:
    for one in record.opinions:
        for term in (getattr(one, part) for part in parts):
            if not isinstance(term, Span):
                continue
            if not (touched := term.touches(words)):
                cause = (
                    "is not in the text" if term.text and term.start is None else "holds no word"
                )
                yield (
                    Kind.NOT_IN_TEXT,
                    one,
                    f"the term {term.text!r} {cause}, so it is not learned.",
                )
                continue
            whole = record.text[words[touched[0]][0] : words[touched[-1]][1]]
            if len(whole) > len(term.text):
                message = f"starts or ends inside a word, so it is read as {whole!r}."
                yield Kind.INSIDE_A_WORD, one, f"the term {term.text!r} {message}"
            if term.places > 1:
                message = f"is there {term.places} times, and is read as the one at {term.start}."
                yield Kind.REPEATED_TERM, one, f"{term.text!r} {message} Offsets would choose."


def _labels(record: Record, parts: Parts) -> Iterator[Finding]:
    earlier: dict[Hashable, set[str | None]] = defaultdict(set)
    for one in record.opinions:
        if missing := [part for part in parts if not one.has(part)]:
            roles = " or ".join(part for part in missing if part in TERM_PARTS)
            loss = f", so its sentence teaches no {roles} terms" * bool(roles)
            yield Kind.INCOMPLETE, one, f"{_name(one)} has no {' and no '.join(missing)}{loss}."
        polarities = earlier[identify(one, [part for part in parts if part != "polarity"])]
        if one.polarity in polarities:
            yield Kind.DUPLICATE, one, f"{_name(one)} is given again."
        elif polarities and one.polarity and None not in polarities:
            both = f"{min(map(str, polarities))} and {one.polarity}"
            yield Kind.CONTRADICTION, one, f"{_name(one)} is both {both}."
        polarities.add(one.polarity)


def _clashes(record: Record, words: Words, task: TaskName) -> Iterator[Finding]:
    quads = align(record, words, task)
    held = set(hold(quads, widths=len(words)))
    for one in (opinion for quad, opinion in quads.items() if quad not in held):
        cause = f"crosses another term, or has over {MOST_LABELS} labels"
        yield Kind.UNREPRESENTABLE, one, f"{_name(one)} {cause}, so it is not learned."


def _across_sentences(record: Record) -> Iterator[Finding]:
    if record.is_sentence or len(sentences := split_sentences(record.text)) < 2:
        return
    used = {at for one in record.opinions for term in one.terms for at in term.touches(sentences)}
    for one in record.opinions:
        places = [term.touches(sentences) for term in one.terms]
        if any(len(some) > 1 for some in places):
            cause = "has a term that runs past the end of a sentence, which no model finds"
        elif len(places) == 2 and all(places) and places[0] != places[1]:
            cause = "lies in two sentences, so its aspect is learned as implicit"
        elif not places and len(used) == len(sentences):
            cause = "has no sentence left to belong to, so it is not learned"
        else:
            continue
        yield Kind.UNREPRESENTABLE, one, f"{_name(one)} {cause}."


def _name(opinion: Opinion) -> str:
    return " with ".join(repr(term.text) for term in opinion.terms) or "an opinion with no term"
