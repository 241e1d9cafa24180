"""Each parser's ceiling: the F1 of gold opinions put into trees and read back.

python benchmarks/ceiling.py
"""

from collections.abc import Callable

from absa_jax import metrics
from absa_jax.data import load_benchmark
from absa_jax.opinion_tree import Grammar, Quad
from absa_jax.opinion_tree.alignment import align, to_opinion
from absa_jax.opinion_tree.linking.targets import hold
from absa_jax.opinion_tree.linking.task import USUAL_WIDTHS
from absa_jax.schema import TASK_PARTS, Record, TaskName
from absa_jax.text import TextRules

BENCHMARKS: dict[TaskName, tuple[str, ...]] = {
    "quad": ("restaurant", "laptop", "rest15", "rest16"),
    "triple": ("lap14", "rest14", "rest15", "rest16"),
}
METHODS: dict[str, Callable[[set[Quad]], list[Quad]]] = {
    "links": lambda quads: hold(quads, USUAL_WIDTHS),
    "grammar": lambda quads: Grammar().to_quads(Grammar().to_tree(quads)),
}


def round_trip(record: Record, task: TaskName, method: str) -> Record:
    words = TextRules(lowercase=False).find_words(record.text)
    quads = METHODS[method](set(align(record, words, task)))
    return Record(record.text, [to_opinion(quad, record.text, words) for quad in quads])


def main() -> None:
    for task, domains in BENCHMARKS.items():
        for domain in domains:
            gold = load_benchmark(task, domain, "test")
            for method in METHODS:
                held = [round_trip(record, task, method) for record in gold]
                score = metrics.match(gold, held, TASK_PARTS[task])
                counts = f"{score.correct} of {score.gold}"
                print(f"{task} {domain}, {method}: holds {counts}, F1 {score.f1:.1%}")


if __name__ == "__main__":
    main()
