"""The kernels against their NumPy twin, on each instruction set, and the twin against calculus."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from subword._kernels.skipgram import vector_plan, vector_steps
from subword.ragged import Ragged
from subword.vectors.training.job import Matrix
from subword.vectors.training.row_pairs import PairedTable
from subword.vectors.training.subword_table import build_table
from tests.reference import vector_training as twin

LANES = {"portable": 4, "avx2": 8, "avx512": 16}
ALWAYS = 2**32 - 1


@pytest.fixture(params=LANES)
def instruction_set(request, monkeypatch):
    monkeypatch.setenv("SUBWORD_ISA", request.param)
    if vector_steps.lanes() != LANES[request.param]:
        pytest.skip(f"this processor has no {request.param}")


def draw_plan(sentences, keep, noise, window, negatives, seed=0, pieces=None):
    ids = Ragged.from_lists(sentences)
    pieces = np.array(pieces or [[0, len(ids.values), 0]], np.int64)
    targets = np.empty((len(ids.values), 1 + negatives), np.int32)
    windows = np.empty((len(ids.values), 2), np.int32)
    keep, noise = np.array(keep, np.uint32), np.array(noise, np.uint32)
    steps = vector_plan.draw_windows(
        ids.values, ids.offsets, pieces, keep, window, seed, targets, windows
    )
    vector_plan.draw_noise(noise, seed + 1, targets[:steps])
    return targets[:steps], windows[:steps]


def uniform_noise(words):
    return [[ALWAYS, word] for word in range(words)]


def run_plan(inputs, outputs, table, window, model, *arguments, visits=None):
    """With no `visits`, no rows are paired."""
    visits = np.zeros(len(table.gains)) if visits is None else visits
    paired = PairedTable(table, visits)
    scratch = Matrix.zeros(vector_steps.scratch_rows(window), inputs.dim)
    matrices = (inputs.padded, outputs.padded, scratch.padded)
    paired.pair(inputs.padded)
    result = vector_steps.Learner(*matrices, paired, inputs.dim, window, model == "cbow").run(
        *arguments
    )
    paired.unpair(inputs.padded)
    return result


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
@pytest.mark.parametrize("combine", ["mean", "sum"])
@pytest.mark.parametrize("context", [[0], [0, 2, 3]])
def test_the_twin_descends_the_gradient_of_the_loss(model, combine, context):
    generator = np.random.default_rng(0)
    subwords = [[0, 1, 2], [3], [4, 5], [6, 7, 8, 9]]
    inputs, outputs = generator.normal(0, 0.5, (10, 5)), generator.normal(0, 0.5, (4, 5))
    target_and_noise, rate = [1, 0, 3, 3, 2, 0, 2, 3], 1e-7
    lists = [subwords[word] for word in context]
    weights = twin.cbow_weights(lists, combine) if model == "cbow" else np.ones(len(context))

    def loss():
        vectors = np.array([twin.word_vector(inputs, ids, combine) for ids in lists])
        vectors = (weights @ vectors)[None] if model == "cbow" else vectors
        return twin.loss(vectors, outputs, target_and_noise)

    input_gradient = twin.numerical_gradient(loss, inputs)
    # Each word's vector, and not each row, moves by the rate times the gradient.
    for ids, weight in zip(lists, weights, strict=True):
        input_gradient[ids] *= (len(ids) if combine == "mean" else 1 / len(ids)) / weight
    output_gradient = twin.numerical_gradient(loss, outputs)

    steps = len(context) + 1
    targets = np.array([target_and_noise, *([word] * 8 for word in context)])
    windows = [(0, steps), *((step, step + 1) for step in range(1, steps))]
    moved_inputs, moved_outputs = inputs.copy(), outputs.copy()
    total, _ = twin.run_plan(
        *(moved_inputs, moved_outputs, subwords, targets, windows, [rate] * steps),
        model=model,
        combine=combine,
        window=steps,
    )
    assert total == pytest.approx(loss(), rel=1e-5)
    np.testing.assert_allclose((inputs - moved_inputs) / rate, input_gradient, atol=1e-4)
    np.testing.assert_allclose((outputs - moved_outputs) / rate, output_gradient, atol=1e-4)


def check_against_twin(subwords, sentences, dim, window, negatives, model, combine, seed):
    generator, words = np.random.default_rng(seed), len(subwords)
    table = build_table(Ragged.from_lists(subwords), combine)
    inputs = Matrix.zeros(table.num_rows, dim)
    outputs, visits = Matrix.zeros(words, dim), 10 ** generator.uniform(0, 6, words)
    for matrix in (inputs, outputs):
        matrix.values[:] = generator.normal(0, 0.4 / dim**0.25, matrix.values.shape)
    # The twin has a row for every id, so this also shows that sharing and pairing rows
    # change nothing.
    plain_inputs = np.zeros((table.row_ids[-1] + 1, dim))
    plain_inputs[table.row_ids] = inputs.values[table.row_index]
    plain_outputs, first_outputs = outputs.values.astype(float), outputs.values.copy()

    plan = draw_plan(sentences, [ALWAYS] * words, uniform_noise(words), window, negatives, seed)
    rate = 1 / (dim**0.5 * (negatives + 1) * (window + 10))
    found = run_plan(inputs, outputs, table, window, model, *plan, rate, rate / 2, 0, visits=visits)
    rates = np.linspace(rate, rate / 2, len(plan[0]), endpoint=False)
    expected = twin.run_plan(
        *(plain_inputs, plain_outputs, subwords, *plan, rates),
        model=model,
        combine=combine,
        window=window,
    )

    assert found == pytest.approx(expected, rel=1e-3)
    tolerance = 2e-6 + np.abs(plain_outputs - first_outputs).max() / 500
    np.testing.assert_allclose(outputs.values, plain_outputs, rtol=0, atol=tolerance)
    np.testing.assert_allclose(
        inputs.values[table.row_index], plain_inputs[table.row_ids], rtol=0, atol=tolerance
    )
    assert not inputs.padded[:, dim:].any() and not outputs.padded[:, dim:].any()


@settings(max_examples=30)
@given(
    subwords=st.lists(st.lists(st.integers(0, 30), max_size=7), min_size=5, max_size=5),
    sentences=st.lists(
        st.lists(st.integers(0, 5), min_size=2, max_size=24), min_size=1, max_size=2
    ),
    dim=st.integers(1, 40) | st.sampled_from([100, 300]),
    window=st.sampled_from([1, 2, 4, 5, 20]),
    negatives=st.sampled_from([1, 5, 6, 13]),
    model=st.sampled_from(["skipgram", "cbow"]),
    combine=st.sampled_from(["mean", "sum"]),
    seed=st.integers(0, 2**32),
)
def test_the_kernel_follows_the_twin(instruction_set, subwords, **case):
    check_against_twin([[1, 2, 40, 41], *subwords], **case)


def test_every_row_width_follows_the_twin(instruction_set):
    lanes = vector_steps.lanes()
    for dim in range(lanes, 30 * lanes, lanes):
        check_against_twin([[0, 1], [1, 2], [3]], [[0, 1, 2]], dim, 2, 2, "skipgram", "mean", dim)


@pytest.mark.parametrize("model", ["skipgram", "cbow"])
def test_a_wide_window_and_a_long_word_follow_the_twin(instruction_set, model):
    subwords = [list(range(200)), *([2 * i, 2 * i + 3] for i in range(99))]
    check_against_twin(subwords, [list(range(0, 100, 2))], 8, 1024, 1, model, "mean", 0)


@pytest.mark.parametrize("combine", ["mean", "sum"])
@pytest.mark.parametrize("seed", range(5))
def test_paired_rows_are_fewer_and_move_every_word_as_plain_rows_do(combine, seed):
    generator = np.random.default_rng(seed)
    # Runs of ids overlap as the n-grams of related words do, and some repeat within a word.
    runs = zip(generator.integers(0, 90, 60), generator.integers(0, 14, 60), strict=True)
    subwords = [[*range(first, first + size), *[first] * int(size == 5)] for first, size in runs]
    table, visits = build_table(Ragged.from_lists(subwords), combine), 1e6 / np.arange(1, 61) ** 2
    paired = PairedTable(table, visits)
    assert np.diff(paired.offsets) @ visits < 0.8 * np.diff(table.offsets) @ visits

    def dense(of, values):
        matrix = np.zeros((60, table.num_rows))
        np.add.at(matrix, (np.arange(60).repeat(np.diff(of.offsets)), of.rows), values)
        return matrix

    reads, paired_reads = dense(table, table.weights), dense(paired, paired.weights)
    writes = dense(table, table.gains.repeat(np.diff(table.offsets)))
    rows, changes = generator.normal(size=(table.num_rows, 3)), generator.normal(size=(60, 3))
    expected = rows + writes.T @ changes
    vectors = reads @ rows
    paired.pair(rows)
    np.testing.assert_allclose(paired_reads @ rows, vectors, atol=1e-4)
    rows += dense(paired, paired.gains).T @ changes
    paired.unpair(rows)
    np.testing.assert_allclose(rows, expected, atol=1e-4)


def test_the_sigmoid_is_within_a_ten_thousandth(instruction_set):
    table = build_table(Ragged.from_lists([[0], [1]]), "mean")
    targets, windows = np.array([[1], [0]], np.int32), np.array([[0, 2], [1, 2]], np.int32)
    for score in [-1e30, -60, *np.linspace(-12, 12, 97), 60, 1e30]:
        inputs, outputs = Matrix.zeros(2, 2), Matrix.zeros(2, 2)
        inputs.values[0], outputs.values[1] = [1, 1], [score, 0]
        run_plan(inputs, outputs, table, 1, "skipgram", targets, windows, 1, 1, 0)
        assert outputs.values[1, 1] == pytest.approx(1 / (1 + np.exp(min(score, 99))), abs=1e-4)


def test_words_are_kept_by_their_chances():
    keep = [ALWAYS, ALWAYS // 2, ALWAYS // 10]
    targets, _ = draw_plan([[0, 1, 2] * 20_000], keep, uniform_noise(3), 5, 1)
    np.testing.assert_allclose(np.bincount(targets[:, 0]) / 20_000, [1, 0.5, 0.1], atol=0.01)


def test_radii_are_uniform_and_the_same_on_both_sides():
    _, windows = draw_plan([[0] * 40_000], [ALWAYS] * 2, uniform_noise(2), 4, 1)
    steps = np.arange(len(windows))
    left, right = (steps - windows[:, 0])[4:-4], (windows[:, 1] - 1 - steps)[4:-4]
    assert (left == right).all()
    np.testing.assert_allclose(np.bincount(left) / len(left), [0, *[0.25] * 4], atol=0.01)


def test_windows_stop_at_sentences_and_pieces_and_lone_words_are_dropped():
    sentences = [[0, 1], [2], [3, 4, 5, 6], [7, 8, 9]]
    pieces = [[5, 10, 2], [0, 5, 0]]
    targets, windows = draw_plan(sentences, [ALWAYS] * 10, uniform_noise(10), 1024, 1, 0, pieces)
    assert targets[:, 0].tolist() == [5, 6, 7, 8, 9, 0, 1, 3, 4]
    assert windows.tolist() == [[0, 2]] * 2 + [[2, 5]] * 3 + [[5, 7]] * 2 + [[7, 9]] * 2


def test_noise_follows_its_table_and_is_never_the_target():
    # Chances of 1/8, 2/8, 3/8 and 2/8.
    noise = [[ALWAYS // 2, 2], [ALWAYS, 1], [ALWAYS, 2], [ALWAYS, 3]]
    targets, _ = draw_plan([[3] * 10_000], [ALWAYS] * 4, noise, 1, 5)
    shares = np.bincount(targets[:, 1:].ravel(), minlength=4) / 50_000
    np.testing.assert_allclose(shares, [1 / 6, 2 / 6, 3 / 6, 0], atol=0.01)
    assert shares[3] == 0


def test_noise_is_found_when_the_target_has_all_the_chance():
    targets, _ = draw_plan([[0] * 100], [ALWAYS] * 3, [[ALWAYS, 0], [0, 0], [0, 0]], 1, 5)
    assert set(targets[:, 1:].ravel()) == {1, 2}


@given(
    subwords=st.lists(st.lists(st.integers(0, 12), min_size=1, max_size=8), min_size=1, max_size=6),
    origin_of=st.lists(st.integers(-1, 1), min_size=13, max_size=13),
)
def test_ids_share_a_row_exactly_when_their_words_and_origins_are_the_same(subwords, origin_of):
    ids = Ragged.from_lists(subwords)
    table = build_table(ids, "mean", np.array(origin_of)[ids.values])
    assert table.row_ids.tolist() == sorted(set(ids.values.tolist()))
    kinds = [(origin_of[id], *(word.count(id) for word in subwords)) for id in table.row_ids]
    pairs = set(zip(kinds, table.row_index.tolist(), strict=True))
    assert len(pairs) == len(set(kinds)) == len(set(table.row_index)) == table.num_rows
