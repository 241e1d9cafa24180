import jax
import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from absa_jax.task import Example
from absa_jax.training.batches import Batches


def examples_of(lengths):
    """Each example's tokens and targets are its own number, from 1."""
    sizes = [max(length - number % 5, 1) for number, length in enumerate(lengths)]
    return [
        Example(None, np.full(length, n), np.arange(size)[:, None], size, np.full(size, n))
        for n, (length, size) in enumerate(zip(lengths, sizes, strict=True), start=1)
    ]


def numbers(step):
    return [number for batch in step for number in numbers_in(batch)]


def numbers_in(batch):
    found = []
    for picks, sizes, _, targets in batch.groups:
        for slot in np.flatnonzero(sizes):
            size, number = sizes[slot], targets[slot, 0]
            assert (batch.rows.tokens.ravel()[picks[slot, :size, 0]] == number).all()
            assert (batch.rows.positions.ravel()[picks[slot, :size, 0]] == np.arange(size)).all()
            assert (targets[slot, size:] == -1).all()
            found.append(number)
    return found


@given(
    st.lists(st.integers(3, 40) | st.integers(3, 516), min_size=1, max_size=60), st.integers(1, 70)
)
def test_each_epoch_holds_every_sentence_once_and_whole(lengths, batch_size):
    batches = Batches(examples_of(lengths), batch_size, seed=0)
    epoch = list(batches.between(batches.steps_per_epoch, 2 * batches.steps_per_epoch))
    assert sorted(n for step in epoch for n in numbers(step)) == list(range(1, len(lengths) + 1))
    assert sum(np.count_nonzero(batch.rows.segments) for (batch,) in epoch) == sum(lengths)


LENGTHS = (6 + np.random.default_rng(0).gamma(3, 5, 1000).astype(int)).clip(max=64).tolist()


def test_rows_are_full_and_a_long_sentence_changes_no_other_batch():
    batches = Batches(examples_of([*LENGTHS, 500]), 16, seed=0)
    epoch = [batch for (batch,) in batches.between(0, batches.steps_per_epoch)]
    *ordinary, long = sorted(epoch, key=lambda batch: batch.rows.tokens.size)
    assert numbers_in(long) == [1001]
    assert len({str(jax.tree.map(np.shape, batch)) for batch in ordinary}) == 1
    assert np.mean([batch.rows.segments > 0 for batch in ordinary]) > 0.97


@given(st.integers(1, 200), st.integers(1, 9), st.integers(1, 8), st.booleans())
def test_passes_and_devices_change_no_steps_sentences(batch_size, passes, devices, one_group):
    examples = examples_of([*LENGTHS[:200], 90, 300])
    plain = Batches(examples, batch_size, 0)
    cut = Batches(
        examples, batch_size, 0, lambda _: passes, lambda n: -(-n // devices) * devices, one_group
    )
    for one, other in zip(plain.between(0, 3), cut.between(0, 3), strict=True):
        assert sorted(numbers(one)) == sorted(numbers(other))
        assert len({str(jax.tree.map(np.shape, batch)) for batch in other}) == 1
        assert all(len(leaf) % devices == 0 for leaf in jax.tree.leaves(other))


def test_batches_depend_on_the_seed_and_the_step_alone():
    def run(seed, first, last):
        return list(map(numbers, Batches(examples_of(LENGTHS), 50, seed).between(first, last)))

    whole = run(0, 0, 45)
    assert run(0, 27, 45) == whole[27:]
    assert run(1, 0, 45) != whole
    assert not set(map(frozenset, whole[:20])) & set(map(frozenset, whole[20:40]))
