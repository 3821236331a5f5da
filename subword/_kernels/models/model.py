"""What the encode loop asks of a model: cut one word into ids."""

import cython
from cython import Py_ssize_t
from cython.cimports.libc.stdint import uint8_t
from cython.cimports.subword._kernels.base.buffers import Buffer
from cython.cimports.subword._kernels.models.notes import Notes
from cython.cimports.subword._kernels.tables.cache import Cache


@cython.final
@cython.cclass
class Cut:
    """One thread's word, output and scratch space."""

    def __cinit__(self):
        self.utf8, self.ids, self.sources = Buffer(1), Buffer(4), Buffer(4)
        self.symbols, self.ints, self.wrapped = Buffer(20), Buffer(4), Buffer(1)
        self.longs, self.other_longs = Buffer(8), Buffer(8)
        self.notes, self.parts = Notes(), Cache(1 << 16)


@cython.cclass
class Model:
    """Its answer may depend only on the word, since it is cached. Threads share one model."""

    def new_waiting(self):
        """Where one thread keeps the words that it puts off, in a model that does so."""

    def expect(
        self, span: cython.pointer[cython.const[uint8_t]], length: Py_ssize_t
    ) -> cython.void:
        """Fetch ahead for a span that will soon be cut. It is most often one word."""

    def cut(self, word: Cut) -> cython.int:
        """`emit` each token of a word, which is never empty, or put that off until `finish`."""
        with cython.gil:
            raise NotImplementedError

    def finish(self, word: Cut) -> cython.int:
        """Finish the words that are waiting, and store the notes. No id changes its place."""
        return 0
