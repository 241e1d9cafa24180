"""The report on a file of opinions."""

import base64
import gzip
import json
from collections.abc import Sequence

from absa_jax.report.templates import render
from absa_jax.report.totals import Grouping, Totals, band
from absa_jax.schema import POLARITIES, Record, Term


def render_report(title: str, records: Sequence[Record], groupings: Sequence[Grouping]) -> str:
    """One self-contained HTML page. It holds the text of each review that has an opinion."""
    totals = Totals(records, groupings)
    return render(
        "overview.html",
        title=title,
        count=len(records),
        silent=sum(not any(map(band, record.opinions)) for record in records),
        others=sorted({o.polarity or "" for r in records for o in r.opinions} - {"", *POLARITIES}),
        overall=totals.overall,
        kinds={"Aspects": totals.ranked("aspect"), "Categories": totals.ranked("category")},
        groupings=groupings,
        reviews=_pack(records, groupings, totals),
    )


def _pack(records: Sequence[Record], groupings: Sequence[Grouping], totals: Totals) -> str:
    """The page opens these only when a bar is clicked, so that it loads at once."""

    def offsets(term: Term) -> tuple[int, int]:
        return (term.start or 0, term.end or 0) if term else (0, 0)

    reviews = []
    for at, record in enumerate(records):
        opinions = [
            (
                band(o),
                [t.number for t in totals.topics_of(o)],
                offsets(o.aspect),
                offsets(o.opinion),
            )
            for o in record.opinions
            if o.polarity
        ]
        if opinions:
            label = f"Row {at + 1:,}" if record.id is None else f"id {record.id}"
            reviews.append((label, record.text, [g.members[at] for g in groupings], opinions))
    packed = gzip.compress(json.dumps(reviews, separators=(",", ":")).encode(), 4, mtime=0)
    return base64.b64encode(packed).decode()
