"""Joins the word counts of several threads, on threads.

A run is some rows of one thread's counts: the words that were new to it in one chunk. The runs come
in corpus order, so a word is first seen in the first run that has it.
"""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import int64_t, intptr_t, uint8_t, uint32_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, reserve
from cython.cimports.subword._kernels.tables.word_table import WordTable, prefetch_word

Run = cython.struct(
    text=cython.pointer[uint8_t],
    bounds=cython.pointer[int64_t],
    counts=cython.pointer[int64_t],
    size=Py_ssize_t,
)


def gather_counts(runs: list, share: uint32_t, shares: uint32_t):
    """For one share of the words, move each count to the word's first row, and leave 0 behind.

    A run is `(table, first, last)`. Threads may take different shares at once.
    """
    most = max(len(counted) for counted, _, _ in runs)
    table, rows = WordTable(most // shares), Buffer(4)
    for counted, start, stop in runs:
        run = _view(counted, start, stop)
        with cython.nogil:
            _choose_rows(run, share, shares, rows)
            for place in range(rows.size):
                ahead = run.bounds + rows.ints[min(place + 12, rows.size - 1)]
                prefetch_word(table, run.text + ahead[0], ahead[1] - ahead[0])
                at, count = run.bounds + rows.ints[place], run.counts + rows.ints[place]
                own = table.intern(run.text + at[0], at[1] - at[0])
                # The table's value is the address of the word's first count.
                first = cython.cast(cython.pointer[int64_t], table.values.longs[own])
                if first:
                    first[0] += count[0]
                    count[0] = 0
                else:
                    table.values.longs[own] = cython.cast(intptr_t, count)


def counted_words(runs: list):
    """The text, offsets and counts of the rows whose count is not 0."""
    tables: set = {counted for counted, _, _ in runs}
    most_rows = sum(map(len, tables))
    most_bytes = sum([cython.cast(WordTable, counted).text.size for counted in tables])
    # Pages that are never written cost nothing.
    text, counts = np.empty(most_bytes, np.uint8), np.empty(most_rows, np.int64)
    offsets = np.zeros(most_rows + 1, np.int64)
    kept = Run(
        cython.cast(cython.pointer[uint8_t], address(text, 1)),
        cython.cast(cython.pointer[int64_t], address(offsets, 8)),
        cython.cast(cython.pointer[int64_t], address(counts, 8)),
        0,
    )
    for counted, start, stop in runs:
        run = _view(counted, start, stop)
        for row in range(run.size):
            if run.counts[row]:
                length = run.bounds[row + 1] - run.bounds[row]
                memcpy(kept.text + kept.bounds[kept.size], run.text + run.bounds[row], length)
                kept.bounds[kept.size + 1] = kept.bounds[kept.size] + length
                kept.counts[kept.size] = run.counts[row]
                kept.size += 1
    return text[: kept.bounds[kept.size]], offsets[: kept.size + 1], counts[: kept.size]


@cython.cfunc
def _view(table: WordTable, first: Py_ssize_t, last: Py_ssize_t) -> Run:
    bounds, counts = table.offsets.longs + first, table.values.longs + first
    return Run(table.text.octets, bounds, counts, last - first)


@cython.cfunc
@cython.nogil
def _choose_rows(run: Run, share: uint32_t, shares: uint32_t, rows: Buffer) -> cython.int:
    """Every thread reads every word here, so it goes by two bytes and a length, not by a hash."""
    rows.size = 0
    reserve(rows, run.size + 1)
    for row in range(run.size):
        start, end = run.bounds[row], run.bounds[row + 1]
        marks: uint32_t = run.text[(start + end) // 2] << 16 | run.text[end - 1] << 8
        marks = (marks + (end - start)) * cython.cast(uint32_t, 0x9E3779B1)
        rows.ints[rows.size] = row
        rows.size += (marks >> 16) * shares >> 16 == share
    return 0
