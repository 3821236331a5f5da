"""Paths through a word, each step a piece: the best, the n best, and one drawn by chance."""

import cython
import numpy as np
from cython import Py_ssize_t, double
from cython.cimports.libc.math import INFINITY, exp, fabs, log
from cython.cimports.libc.stdint import int32_t, uint8_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, ints_of, reserve
from cython.cimports.subword._kernels.base.utf8 import write_character
from cython.cimports.subword._kernels.models.model import Cut, Model, emit, random_fraction
from cython.cimports.subword._kernels.tables.trie import Trie, Walk, step

from subword.errors import InputError

#: What each byte of an unknown character covers: that character; all the unknown ones in a row;
#: or nothing, but for the character's last byte.
BYTE_OFFSETS = ("character", "run", "last")
RUN = cython.declare(cython.int, 1)
LAST = cython.declare(cython.int, 2)
# As an id, one character that no piece spells. Its score lies just before the pieces'.
UNKNOWN = cython.declare(int32_t, -1)
# SentencePiece starts its float32 sums from 0 again at this size, to keep their precision.
LARGEST_SUM = cython.declare(double, 100_000)

# A piece in a word. `other` is where it starts or ends, whichever its own place doesn't tell.
Edge = cython.struct(sum=double, id=int32_t, other=int32_t)
Edges = cython.typedef(cython.pointer[Edge])


@cython.final
@cython.cclass
class BestPath(Model):
    trie: Trie
    held_scores: object
    scores: cython.p_double
    byte_ids: Buffer
    unk_id: int32_t
    float32: cython.bint
    byte_offsets: cython.int

    def __init__(self, trie: Trie, scores, unknown_score, unk_id, byte_ids, float32, byte_offsets):
        """`scores` are by id. An `unk_id` of -1, without `byte_ids`, refuses what is unknown."""
        padded = np.append([-np.inf, unknown_score], scores)
        rounded = padded.astype(np.float32) if float32 else padded
        self.trie, self.held_scores = trie, rounded.astype(np.float64, copy=False)
        self.scores = cython.cast(cython.p_double, address(self.held_scores, 8)) + 2
        self.unk_id, self.byte_ids, self.float32 = unk_id, ints_of(byte_ids), float32
        self.byte_offsets = BYTE_OFFSETS.index(byte_offsets)

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def cut(self, word: Cut) -> cython.int:
        if word.dropout:
            return _sample(self, word)
        reserve(word.longs, 2 * (word.length + 1))
        best = cython.cast(Edges, word.longs.longs)
        _search(self, word.codes, word.length, best)
        return _emit_path(self, word, best)

    def nbest(self, text: str, n: Py_ssize_t) -> list:
        """A word's best paths as (ids, score), best first. They tie as in `cut`."""
        word, codes = Cut(), ints_of(np.frombuffer(text.encode("utf-32-le"), "<i4"))
        word.codes, word.length = codes.ints, codes.size
        # Place p has a row of the n best paths to it; `other` is the entry that each goes on from.
        if (word.length + 2) * n >= 2**31:
            raise MemoryError
        table, sizes = Buffer(cython.sizeof(Edge)), ints_of(np.zeros(word.length + 1))
        reserve(table, (word.length + 2) * n + word.length + 1)
        rows = cython.cast(Edges, table.octets)
        leaving = path = rows + (word.length + 2) * n
        rows[0].sum, sizes.ints[0] = 0, 1
        with cython.nogil:
            for start in range(word.length):
                for place in range(_leave(self, word, start, leaving)):
                    _merge(self, rows, sizes.ints, n, start, leaving[place], word.length + 1)
        paths = []
        for rank in range(sizes.ints[word.length]):
            entry: Py_ssize_t = word.length * n + rank
            while entry:
                path[entry // n].id, path[entry // n].other = rows[entry].id, rows[entry].other // n
                entry = rows[entry].other
            word.ids.size = 0
            _emit_path(self, word, path)
            paths.append((word.ids.to_array(np.int32).tolist(), rows[word.length * n + rank].sum))
        return paths


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _add(float32: cython.bint, a: double, b: double) -> double:
    return cython.cast(cython.float, a + b) if float32 else a + b


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _search(
    model: BestPath,
    codes: cython.pointer[cython.const[int32_t]],
    length: Py_ssize_t,
    best: Edges,
) -> cython.void:
    """For each place, the last piece of the best path to it. A tie goes to the longer piece."""
    scores, float32 = model.scores, model.float32
    for end in range(length + 1):
        best[end].sum, best[end].id, best[end].other = -INFINITY, UNKNOWN, end - 1
    best[0].sum = 0
    reached: Py_ssize_t = 0
    for start in range(length):
        before = best[start].sum
        if float32 and fabs(before) > LARGEST_SUM:
            for end in range(start, max(start, reached) + 1):
                best[end].sum = _add(True, best[end].sum, -before)
            before = 0
        walk: Walk = model.trie.root
        goes_on = step(model.trie, cython.address(walk), codes[start])
        id: int32_t = walk.node.id if goes_on else UNKNOWN
        end = start + 1
        _offer(best + end, _add(float32, before, scores[id]), id, start)
        while goes_on and end < length and step(model.trie, cython.address(walk), codes[end]):
            end += 1
            id = walk.node.id
            # A node that is no piece gets a score that never wins, which saves a branch.
            _offer(best + end, _add(float32, before, scores[id - (id < 0)]), id, start)
        reached = max(reached, end)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def _offer(best: Edges, sum: double, id: int32_t, start: int32_t) -> cython.void:
    # By masks, since no processor could foresee which way a branch would go.
    wins: int32_t = -(sum > best.sum)
    best.id ^= (best.id ^ id) & wins
    best.other ^= (best.other ^ start) & wins
    best.sum = max(best.sum, sum)


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _leave(model: BestPath, word: Cut, start: Py_ssize_t, edges: Edges) -> Py_ssize_t:
    """Write the pieces that start at a place, with their scores and ends. Returns how many."""
    walk: Walk = model.trie.root
    edges[0].id, edges[0].other = UNKNOWN, start + 1
    count: Py_ssize_t = 1
    for place in range(start, word.length):
        if not step(model.trie, cython.address(walk), word.codes[place]):
            break
        if walk.node.id >= 0:
            count += place > start
            edges[count - 1].id, edges[count - 1].other = walk.node.id, place + 1
    for place in range(count):
        edges[place].sum = model.scores[edges[place].id]
    return count


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _merge(
    model: BestPath,
    rows: Edges,
    sizes: cython.pointer[int32_t],
    n: Py_ssize_t,
    start: Py_ssize_t,
    edge: Edge,
    spare_row: Py_ssize_t,
) -> cython.void:
    """Add the paths that end in this piece to the row at its end, and keep the n best."""
    row, merged = rows + edge.other * n, rows + spare_row * n
    old: Py_ssize_t = 0
    new: Py_ssize_t = 0
    size: Py_ssize_t = min(n, sizes[start] + sizes[edge.other])
    for rank in range(size):
        is_left: cython.bint = new < sizes[start]
        sum: double = _add(model.float32, rows[start * n + new].sum, edge.sum) if is_left else 0
        if is_left and (old == sizes[edge.other] or sum > row[old].sum):
            merged[rank].sum, merged[rank].id, merged[rank].other = sum, edge.id, start * n + new
            new += 1
        else:
            merged[rank] = row[old]
            old += 1
    memcpy(row, merged, size * cython.sizeof(Edge))
    sizes[edge.other] = size


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _sample(model: BestPath, word: Cut) -> cython.int:
    """Draw a path in proportion to exp(score / temperature).

    From the end backwards, each place draws its next piece, weighing each by all the paths that
    go on from it. Following those draws from the start is then a draw among all paths.
    """
    reserve(word.longs, 4 * (word.length + 1))
    onward = cython.cast(Edges, word.longs.longs)
    leaving = onward + word.length + 1
    onward[word.length].sum = 0
    for start in range(word.length - 1, -1, -1):
        count = _leave(model, word, start, leaving)
        most: double = -INFINITY
        for place in range(count):
            edge = leaving + place
            edge.sum = edge.sum / word.dropout + onward[edge.other].sum
            most = max(most, edge.sum)
        total: double = 0
        for place in range(count):
            total += exp(leaving[place].sum - most)
            leaving[place].sum = total
        drawn = random_fraction(word) * total if count > 1 else 0
        chosen: Py_ssize_t = 0
        while chosen < count - 1 and leaving[chosen].sum <= drawn:
            chosen += 1
        onward[start] = leaving[chosen]
        onward[start].sum = most + log(total)
    return _emit_onward(model, word, onward)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _emit_path(model: BestPath, word: Cut, path: Edges) -> cython.int:
    """A path whose pieces lie at their ends. It is turned round in place."""
    end: Py_ssize_t = word.length
    edge: Edge = path[end]
    while end:
        start, id = edge.other, edge.id
        edge = path[start]
        path[start].id, path[start].other = id, end
        end = start
    return _emit_onward(model, word, path)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(-1, check=False)
def _emit_onward(model: BestPath, word: Cut, path: Edges) -> cython.int:
    """A path whose pieces lie at their starts."""
    start: Py_ssize_t = 0
    while start < word.length:
        end: Py_ssize_t = path[start].other
        if path[start].id == UNKNOWN:
            while end < word.length and path[end].id == UNKNOWN:
                end += 1
            _emit_unknown(model, word, start, end)
        else:
            emit(word, path[start].id, start, end)
        start = end
    return 0


@cython.cfunc
@cython.nogil
@cython.exceptval(-1, check=False)
def _emit_unknown(model: BestPath, word: Cut, start: Py_ssize_t, end: Py_ssize_t) -> cython.int:
    if not model.byte_ids.size:
        if model.unk_id < 0:
            _refuse(word.codes[start])
        return emit(word, model.unk_id, start, end)
    utf8 = cython.declare(uint8_t[4])
    for place in range(start, end):
        width = write_character(utf8, word.codes[place])
        for offset in range(width):
            id = model.byte_ids.ints[utf8[offset]]
            if model.byte_offsets == RUN:
                emit(word, id, start, end)
            else:
                emit(word, id, place, place + (model.byte_offsets != LAST or offset == width - 1))
    return 0


@cython.cfunc
@cython.with_gil
@cython.exceptval(-1, check=False)
def _refuse(code: int32_t) -> cython.int:
    raise InputError(
        f"{chr(code)!r} (U+{code:04X}) is not in the alphabet and there is no unknown token; "
        "train with <unk> among the special tokens, or with byte_fallback"
    )
