"""Joins the bytes that ids stand for, row by row."""

import cython
from cython import Py_ssize_t
from cython.cimports.cpython.bytes import PyBytes_FromStringAndSize
from cython.cimports.cpython.unicode import PyUnicode_DecodeUTF8
from cython.cimports.libc.stdint import int32_t, int64_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, address, push_long, reserve

Piece = cython.struct(start=int64_t, length=int32_t, special=cython.bint)


@cython.final
@cython.cclass
class Joiner:
    text: Buffer
    pieces: Buffer
    first_pieces: Buffer
    trim: cython.bint

    def __init__(self, pieces, first_pieces, special_ids, trim):
        self.text, self.trim = Buffer(1), trim
        self.pieces = self.index(pieces, set(special_ids))
        self.first_pieces = self.pieces
        if first_pieces is not None:
            self.first_pieces = self.index(first_pieces, set(special_ids))

    @cython.cfunc
    def index(self, spellings, special_ids: set) -> Buffer:
        table = Buffer(cython.sizeof(Piece))
        reserve(table, len(spellings))
        piece = cython.cast(cython.pointer[Piece], table.octets)
        for id, spelling in enumerate(spellings):
            data: bytes = spelling or b""
            piece.start, piece.length, piece.special = self.text.size, len(data), id in special_ids
            reserve(self.text, piece.length)
            memcpy(self.text.octets + piece.start, cython.cast(cython.p_char, data), piece.length)
            self.text.size += piece.length
            piece += 1
        return table

    def join(self, ids, offsets, skip_special: cython.bint, as_text: cython.bint) -> list:
        """A str, or bytes, for each row. Every id must have a piece."""
        values = cython.cast(cython.pointer[int32_t], address(ids, 4))
        bounds = cython.cast(cython.pointer[int64_t], address(offsets, 8))
        rows: Py_ssize_t = len(offsets) - 1
        joined, ends, results = Buffer(1), Buffer(8), []
        row: Py_ssize_t = 0
        while row < rows:
            joined.size = ends.size = 0
            with cython.nogil:
                # A little at a time, so that the bytes are still in cache when they are decoded.
                while row < rows and joined.size < 1 << 18:
                    count = bounds[row + 1] - bounds[row]
                    self.join_row(values + bounds[row], count, skip_special, joined)
                    push_long(ends, joined.size)
                    row += 1
            text = cython.cast(cython.p_char, joined.octets)
            start: Py_ssize_t = 0
            for place in range(ends.size):
                length = ends.longs[place] - start
                if as_text:
                    results.append(PyUnicode_DecodeUTF8(text + start, length, "replace"))
                else:
                    results.append(PyBytes_FromStringAndSize(text + start, length))
                start += length
        return results

    @cython.cfunc
    @cython.nogil
    @cython.exceptval(-1, check=False)
    def join_row(
        self,
        ids: cython.pointer[int32_t],
        count: Py_ssize_t,
        skip_special: cython.bint,
        joined: Buffer,
    ) -> cython.int:
        pieces = cython.cast(cython.pointer[Piece], self.first_pieces.octets)
        later_pieces = cython.cast(cython.pointer[Piece], self.pieces.octets)
        text, start = self.text.octets, joined.size
        for place in range(count):
            piece = pieces[ids[place]]
            if skip_special and piece.special:
                continue
            reserve(joined, piece.length)
            # A copy of fixed size is one instruction, and both buffers have slack for it.
            if piece.length <= 16:
                memcpy(joined.octets + joined.size, text + piece.start, 16)
            else:
                memcpy(joined.octets + joined.size, text + piece.start, piece.length)
            joined.size += piece.length
            pieces = later_pieces
        if self.trim and joined.size > start and joined.octets[joined.size - 1] == 0x20:
            joined.size -= 1
        return 0
