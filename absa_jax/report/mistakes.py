"""The page of a model's mistakes."""

import itertools
from collections.abc import Iterator

from absa_jax.evaluation import Evaluation, Mistake
from absa_jax.evaluation.mistakes import KINDS
from absa_jax.metrics import identify
from absa_jax.report.templates import render
from absa_jax.schema import TERM_PARTS, Opinion

_CONTEXT = 120


def render_mistakes(title: str, evaluation: Evaluation) -> str:
    """One self-contained HTML page with every mistake, the surest first in each kind."""
    mistakes = sorted(evaluation.mistakes(), key=_sureness, reverse=True)
    return render(
        "mistakes.html",
        title=title,
        evaluation=evaluation,
        kinds={kind: [one for one in mistakes if one.kind == kind] for kind in KINDS},
        meanings=KINDS,
        excerpt=_excerpt,
        differs=_differs,
    )


def _sureness(mistake: Mistake) -> float:
    return (mistake.predicted and mistake.predicted.confidence) or 0


def _differs(mistake: Mistake, part: str) -> bool:
    gold, predicted = mistake.gold, mistake.predicted
    if gold is None or predicted is None or not gold.has(part):
        return False
    return identify(gold, [part]) != identify(predicted, [part])


def _excerpt(mistake: Mistake, opinion: Opinion | None) -> Iterator[tuple[str, str]]:
    """The text around the mistake's terms in pieces, each with its roles in `opinion`."""
    text, sides = mistake.record.text, filter(None, (mistake.gold, mistake.predicted))
    terms = [term for one in sides for term in one.terms if term.start is not None]
    edges = sorted({at or 0 for term in terms for at in (term.start, term.end)}) or [_CONTEXT]
    first, last = max(edges[0] - _CONTEXT, 0), edges[-1] + _CONTEXT
    yield "…" * (first > 0), ""
    own = {role: term for role in TERM_PARTS if (term := getattr(opinion, role, None))}
    for start, end in itertools.pairwise([first, *edges, last]):
        roles = (role for role, term in own.items() if (term.start or 0) <= start < (term.end or 0))
        yield text[start:end], " ".join(roles)
    yield "…" * (last < len(text)), ""
