"""The merge trainer's priority queue: a binary heap of pairs, with the best at index 0."""

import cython
from cython.cimports.libc.stdint import uint64_t
from cython.cimports.libc.stdlib import free, realloc

# Far above the rounding error of a product of three doubles.
CLEARLY_MORE = cython.declare(cython.double, 1 + 1e-12)


class Queue:
    def __dealloc__(self):
        free(self.heap)

    def push(self, candidate):
        if self.size == self.capacity:
            capacity: cython.Py_ssize_t = 2 * self.capacity + 64
            grown: cython.p_void = realloc(self.heap, capacity * cython.sizeof(Candidate))
            if not grown:
                raise MemoryError
            self.heap, self.capacity = cython.cast(cython.pointer(Candidate), grown), capacity
        _sift_up(self.heap, self.size, cython.address(candidate))
        self.size += 1
        return 0

    def pop(self):
        self.size -= 1
        self.replace_top(self.heap[self.size])

    def replace_top(self, candidate):
        # Most replacements belong near the bottom, so go all the way down and then climb.
        hole: cython.Py_ssize_t = 0
        child: cython.Py_ssize_t = 1
        while child < self.size:
            if child + 1 < self.size:
                child += _beats(self.heap + child + 1, self.heap + child)
            self.heap[hole] = self.heap[child]
            hole, child = child, 2 * child + 1
        _sift_up(self.heap, hole, cython.address(candidate))


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _sift_up(
    heap: cython.pointer(Candidate), hole: cython.Py_ssize_t, new: cython.pointer(Candidate)
) -> cython.void:
    while hole > 0 and _beats(new, heap + (hole - 1) // 2):
        heap[hole] = heap[(hole - 1) // 2]
        hole = (hole - 1) // 2
    heap[hole] = new[0]


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _beats(a: cython.pointer(Candidate), b: cython.pointer(Candidate)) -> cython.bint:
    if a.left_total == b.left_total and a.right_total == b.right_total:
        return (a.count > b.count) | ((a.count == b.count) & (a.tie < b.tie))
    order: cython.int = _compare_scores(a, b)
    return order > 0 or (order == 0 and a.tie < b.tie)


@cython.cfunc
@cython.exceptval(check=False)
def _compare_scores(a: cython.pointer(Candidate), b: cython.pointer(Candidate)) -> cython.int:
    """The sign of a's score minus b's, exactly: the fractions are cross-multiplied."""
    rough_a: cython.double = cython.cast(cython.double, a.count) * b.left_total * b.right_total
    rough_b: cython.double = cython.cast(cython.double, b.count) * a.left_total * a.right_total
    if rough_a > rough_b * CLEARLY_MORE:
        return 1
    if rough_b > rough_a * CLEARLY_MORE:
        return -1
    # So close that the true difference is small, and shows in the products' last 64 bits.
    if rough_a < 2.0**96:
        difference: cython.longlong = (
            cython.cast(uint64_t, a.count) * b.left_total * b.right_total
            - cython.cast(uint64_t, b.count) * a.left_total * a.right_total
        )
        return (difference > 0) - (difference < 0)
    exact_a = int(a.count) * int(b.left_total) * int(b.right_total)
    exact_b = int(b.count) * int(a.left_total) * int(a.right_total)
    return (exact_a > exact_b) - (exact_a < exact_b)
