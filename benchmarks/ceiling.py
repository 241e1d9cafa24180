"""The grammar's ceiling: the F1 of gold opinions put into trees and read back.

python benchmarks/ceiling.py
"""

from absa_jax import metrics
from absa_jax.data import load_benchmark
from absa_jax.opinion_tree import Grammar
from absa_jax.opinion_tree.alignment import align, to_opinion
from absa_jax.schema import TASK_PARTS, Record, TaskName
from absa_jax.text import TextRules

BENCHMARKS: dict[TaskName, tuple[str, ...]] = {
    "quad": ("restaurant", "laptop", "rest15", "rest16"),
    "triple": ("lap14", "rest14", "rest15", "rest16"),
}


def round_trip(record: Record, task: TaskName) -> Record:
    grammar, words = Grammar(), TextRules(lowercase=False).find_words(record.text)
    quads = grammar.to_quads(grammar.to_tree(align(record, words, task)[0]))
    return Record(record.text, [to_opinion(quad, record.text, words) for quad in quads])


def main() -> None:
    for task, domains in BENCHMARKS.items():
        for domain in domains:
            gold = load_benchmark(task, domain, "test")
            score = metrics.match(gold, [round_trip(r, task) for r in gold], TASK_PARTS[task])
            print(f"{task} {domain}: holds {score.correct} of {score.gold}, F1 {score.f1:.1%}")


if __name__ == "__main__":
    main()
