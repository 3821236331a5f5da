"""Skip-gram batches: subsampling, windows, noise and subword lists.

In subword/skipgram, blocks.py explains the flags, and noise.py the drawing of noise.
"""

import cython
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t, uint64_t
from cython.cimports.libc.string import memcpy, memmove, memset
from cython.cimports.subword._kernels.base.machine import prefetch

STARTS_SENTENCE = cython.declare(int32_t, 1 << 30)
IN_MARGIN = cython.declare(int32_t, 1 << 29)
WORD_ID = cython.declare(int32_t, (1 << 29) - 1)

Noise = cython.struct(
    size=int64_t,
    columns=cython.pointer[cython.const[int32_t]],
    bounds=cython.pointer[cython.const[int64_t]],
    # Room for one centre's contexts, sorted and without repeats.
    distinct=cython.pointer[int64_t],
    # Marks the low bits of each context, which clears nearly every draw with one look.
    suspects=uint8_t[4096],
)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def random_bits(key: uint64_t, counter: uint64_t) -> uint64_t:
    bits: uint64_t = counter * cython.cast(uint64_t, 0x9E3779B97F4A7C15) + key
    bits = (bits ^ (bits >> 30)) * cython.cast(uint64_t, 0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * cython.cast(uint64_t, 0x94D049BB133111EB)
    return ((bits ^ (bits >> 31)) << 1) >> 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def lower_bound(
    values: cython.pointer[cython.const[int64_t]], count: int64_t, value: int64_t
) -> int64_t:
    """How many of the sorted values are below `value`."""
    low: int64_t = 0
    while low < count:
        middle: int64_t = (low + count) >> 1
        if values[middle] < value:
            low = middle + 1
        else:
            count = middle
    return low


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def sort_distinct(
    values: cython.pointer[cython.const[int64_t]], count: int64_t, out: cython.pointer[int64_t]
) -> int64_t:
    size: int64_t = 0
    i: int64_t
    for i in range(count):
        place: int64_t = lower_bound(out, size, values[i])
        if place == size or out[place] != values[i]:
            memmove(out + place + 1, out + place, (size - place) * cython.sizeof(int64_t))
            out[place] = values[i]
            size += 1
    return size


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def draw_outside(noise: cython.pointer[Noise], excluded: int64_t, bits: uint64_t) -> int64_t:
    """A word that is not among the first `excluded` of `noise.distinct`, or -1 if none is left."""
    bounds = noise.bounds
    length: int64_t = bounds[noise.size]
    i: int64_t
    for i in range(excluded):
        length -= bounds[noise.distinct[i] + 1] - bounds[noise.distinct[i]]
    if length == 0:
        return -1
    point: int64_t = cython.cast(int64_t, bits) % length
    for i in range(excluded):
        if point >= bounds[noise.distinct[i]]:
            point += bounds[noise.distinct[i] + 1] - bounds[noise.distinct[i]]
    return lower_bound(bounds, noise.size + 1, point + 1) - 1


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def draw_for_center(
    noise: cython.pointer[Noise],
    contexts: cython.pointer[cython.const[int64_t]],
    count: int64_t,
    out: cython.pointer[int64_t],
    wanted: int64_t,
    key: uint64_t,
) -> cython.bint:
    size: uint64_t = noise.size
    columns = noise.columns
    excluded: int64_t = 0
    i: int64_t
    for i in range(count):
        noise.suspects[contexts[i] & 4095] = 1
    for i in range(wanted):
        bits: uint64_t = random_bits(key, 2 * i)
        column: int64_t = ((bits >> 27) * size) >> 36
        # Arithmetic and not a branch, since the coin can't be predicted.
        aliased: int64_t = cython.cast(int32_t, bits & 0x7FFFFFF) >= columns[2 * column]
        word: int64_t = column + (-aliased & (columns[2 * column + 1] - column))
        if noise.suspects[word & 4095]:
            if excluded == 0:
                excluded = sort_distinct(contexts, count, noise.distinct)
            place: int64_t = lower_bound(noise.distinct, excluded, word)
            if place < excluded and noise.distinct[place] == word:
                word = draw_outside(noise, excluded, random_bits(key, 2 * i + 1))
                if word < 0:
                    return False
        out[i] = word
    for i in range(count):
        noise.suspects[contexts[i] & 4095] = 0
    return True


@cython.cfunc
@cython.exceptval(check=False)
def set_up(
    noise: cython.pointer[Noise],
    columns: cython.const[int32_t][:, ::1],
    bounds: cython.const[int64_t][::1],
    scratch: int64_t[::1],
) -> cython.void:
    noise.size = columns.shape[0]
    noise.columns = cython.address(columns[0, 0])
    noise.bounds = cython.address(bounds[0])
    noise.distinct = cython.address(scratch[0])
    memset(noise.suspects, 0, cython.sizeof(noise.suspects))


def draw_noise(
    contexts: cython.const[int64_t][::1],
    offsets: cython.const[int64_t][::1],
    keys: cython.const[int64_t][::1],
    negatives: int64_t,
    columns: cython.const[int32_t][:, ::1],
    bounds: cython.const[int64_t][::1],
    scratch: int64_t[::1],
    out: int64_t[::1],
) -> bool:
    """`negatives` words for each context, in order. False if a row's contexts leave none."""
    noise = cython.declare(Noise)
    set_up(cython.address(noise), columns, bounds, scratch)
    row: int64_t
    with cython.nogil:
        for row in range(keys.shape[0]):
            start: int64_t = offsets[row]
            count: int64_t = offsets[row + 1] - start
            if count and not draw_for_center(
                cython.address(noise),
                cython.address(contexts[start]),
                count,
                cython.address(out[start * negatives]),
                count * negatives,
                keys[row],
            ):
                with cython.gil:
                    return False
    return True


def fill_rows(
    words: cython.const[int32_t][::1],
    positions: cython.const[int64_t][::1],
    lefts: cython.const[int64_t][::1],
    rights: cython.const[int64_t][::1],
    keys: cython.const[int64_t][::1],
    negatives: int64_t,
    columns: cython.const[int32_t][:, ::1],
    bounds: cython.const[int64_t][::1],
    scratch: int64_t[::1],
    ones_then_zeros: cython.const[int64_t][::1],
    rows: int64_t[:, ::1],
    masks: int64_t[:, ::1],
    labels: int64_t[:, ::1],
) -> bool:
    """Each centre's contexts, noise and padding. False if a centre's contexts leave no noise."""
    noise = cython.declare(Noise)
    set_up(cython.address(noise), columns, bounds, scratch)
    size: int64_t = rows.shape[1] * cython.sizeof(int64_t)
    first_zero = cython.address(ones_then_zeros[ones_then_zeros.shape[0] // 2])
    row: int64_t
    i: int64_t
    with cython.nogil:
        for row in range(rows.shape[0]):
            prefetch(cython.address(words[positions[min(row + 4, rows.shape[0] - 1)]]))
            left: int64_t = lefts[row]
            count: int64_t = left + rights[row]
            memcpy(cython.address(labels[row, 0]), first_zero - count, size)
            memcpy(cython.address(masks[row, 0]), first_zero - count * (1 + negatives), size)
            out: cython.pointer[int64_t] = cython.address(rows[row, 0])
            memset(out, 0, size)
            first: int64_t = positions[row] - left
            for i in range(count):
                out[i] = words[first + i + (i >= left)]
            if not draw_for_center(
                cython.address(noise), out, count, out + count, count * negatives, keys[row]
            ):
                with cython.gil:
                    return False
    return True


def gather_subwords(
    values: cython.const[int64_t][::1],
    offsets: cython.const[int64_t][::1],
    centers: cython.const[int64_t][::1],
    out_values: int64_t[::1],
    out_offsets: int64_t[::1],
) -> None:
    """The centres' subword lists, end to end, and where each starts."""
    filled: int64_t = 0
    row: int64_t
    with cython.nogil:
        for row in range(centers.shape[0]):
            start: int64_t = offsets[centers[row]]
            count: int64_t = offsets[centers[row] + 1] - start
            out_offsets[row] = filled
            if count:
                memcpy(
                    cython.address(out_values[filled]),
                    cython.address(values[start]),
                    count * cython.sizeof(int64_t),
                )
            filled += count


def subsample(
    block: cython.const[int32_t][::1],
    keep: cython.const[int64_t][::1],
    key: int64_t,
    out: int32_t[::1],
) -> int:
    """The kept words, with their flags, and then a mark of the end. Returns how many were kept.

    The flag of a sentence's start passes to the first word of it that is kept.
    """
    kept: int64_t = 0
    start: int32_t = 0
    i: int64_t
    with cython.nogil:
        for i in range(block.shape[0]):
            word: int32_t = block[i] | start
            coin: int64_t = random_bits(key, i) >> 31
            is_kept: int32_t = coin < keep[word & WORD_ID]
            out[kept] = word
            kept += is_kept
            start = word & STARTS_SENTENCE & (is_kept - 1)
        out[kept] = STARTS_SENTENCE
    return kept


def rank_centers(words: cython.const[int32_t][::1], key: int64_t, out: int64_t[::1]) -> int:
    """For each centre, its position under random high bits. Returns how many there are."""
    count: int64_t = 0
    i: int64_t
    with cython.nogil:
        for i in range(words.shape[0] - 1):
            out[count] = (random_bits(key, i) >> 31 << 31) | i
            is_alone: int32_t = words[i] & words[i + 1] & STARTS_SENTENCE
            count += (is_alone | (words[i] & IN_MARGIN)) == 0
    return count


def lay_windows(
    words: cython.const[int32_t][::1],
    positions: cython.const[int64_t][::1],
    key: int64_t,
    narrowest: int64_t,
    widest: int64_t,
    lefts: int64_t[::1],
    rights: int64_t[::1],
    keys: int64_t[::1],
) -> None:
    """Each centre's key, and how far its radius reaches to either side within its sentence."""
    row: int64_t
    _: int64_t
    with cython.nogil:
        for row in range(positions.shape[0]):
            position: int64_t = positions[row]
            bits: int64_t = random_bits(key, position)
            radius: int64_t = narrowest + (((bits >> 31) * (widest - narrowest + 1)) >> 32)
            left: int64_t = 0
            right: int64_t = 0
            # A side stops growing once it meets a start. No branch could predict when.
            for _ in range(widest):
                left += (words[position - left] & STARTS_SENTENCE) == 0
                right += (words[position + right + 1] & STARTS_SENTENCE) == 0
            lefts[row] = min(left, radius)
            rights[row] = min(right, radius)
            keys[row] = bits
