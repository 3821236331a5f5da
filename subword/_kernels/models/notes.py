"""What caches are to remember, once the model has finished the words that it put off."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.libc.string import memcpy
from cython.cimports.subword._kernels.base.buffers import Buffer, reserve
from cython.cimports.subword._kernels.base.compacting import close_gaps
from cython.cimports.subword._kernels.base.machine import SW_PORTABLE
from cython.cimports.subword._kernels.tables.cache import Cache

Note = cython.struct(cache=cython.p_void, length=Py_ssize_t, first=Py_ssize_t, last=Py_ssize_t)


@cython.final
@cython.cclass
class Notes:
    def __cinit__(self):
        self.entries, self.text, self.closed = Buffer(cython.sizeof(Note)), Buffer(1), Buffer(4)

    def add(
        self,
        cache: Cache,
        text: cython.pointer[cython.const[uint8_t]],
        length: Py_ssize_t,
        first: Py_ssize_t,
        last: Py_ssize_t,
    ) -> cython.int:
        """The text's ids will lie from `first` to `last`. The caller keeps the cache alive."""
        reserve(self.entries, 1)
        reserve(self.text, length)
        note = cython.cast(cython.pointer[Note], self.entries.octets) + self.entries.size
        note.cache, note.length = cython.cast(cython.p_void, cache), length
        note.first, note.last = first, last
        for done in range(0, length, 32):
            memcpy(self.text.octets + self.text.size + done, text + done, 32)
        self.entries.size += 1
        self.text.size += length
        return 0

    def store(self, ids: Buffer) -> cython.int:
        text = self.text.octets
        for number in range(self.entries.size):
            note = cython.cast(cython.pointer[Note], self.entries.octets) + number
            reserve(self.closed, note.last - note.first)
            first = ids.ints + note.first
            count = close_gaps(first, note.last - note.first, self.closed.ints, SW_PORTABLE)
            cython.cast(Cache, note.cache).store(text, note.length, self.closed.ints, count)
            text += note.length
        self.entries.size = self.text.size = 0
        return 0
