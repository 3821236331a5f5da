"""A trie in a flat hash table.

A node lies where the hash of its whole path puts it. So a walk knows where to look for each next
character before the last one's node has come from memory, and those trips overlap.
"""

import os

import cython
from cython.cimports.libc.stdint import UINT32_MAX, int32_t, uint32_t, uint64_t
from cython.cimports.subword._kernels.base.machine import allocate_pages, fold, free_pages, prefetch


@cython.final
@cython.cclass
class Trie:
    def __cinit__(self, texts: list, ids, ends_words: list):
        """Where a text repeats, its last id counts. If `ends_words` is not empty, it says which
        texts are followed by END_OF_WORD."""
        # Random, so that no file can be written to make its paths collide.
        self.multiplier = int.from_bytes(os.urandom(8), "little") | 1
        self.root.hashed = int.from_bytes(os.urandom(8), "little")
        capacity: uint64_t = 2 ** (4 * len(texts) + 16).bit_length()
        while True:
            free_pages(self.nodes, (self.mask + 1) * cython.sizeof(Node))
            memory = allocate_pages(capacity * cython.sizeof(Node))
            self.nodes, self.mask = cython.cast(cython.pointer[Node], memory), capacity - 1
            if not memory:
                raise MemoryError
            # No node has such a parent, so no walk comes back to the root.
            self.root.node, self.nodes.parent, self.size = self.nodes, UINT32_MAX, 1
            if self.fill(texts, ids, ends_words):
                return
            capacity *= 2

    def __dealloc__(self):
        free_pages(self.nodes, (self.mask + 1) * cython.sizeof(Node))

    def fill(self, texts: list, ids, ends_words: list) -> cython.int:
        """Returns 0 if the table is too small."""
        for row in range(len(texts)):
            text = cython.cast(str, texts[row])
            if 5 * (self.size + len(text) + 1) > 3 * self.mask:
                return 0
            if row + 8 < len(texts):
                _prefetch_path(self, cython.cast(str, texts[row + 8]))
            node = self.add_path(text, ends_words[row] if ends_words else False).node
            node.id = ids[row]
        return 1

    def add_path(self, text: str, ends_word: cython.bint) -> Walk:
        walk: Walk = self.root
        character: cython.Py_UCS4
        for character in text:
            _add_step(self, cython.address(walk), ord(character))
        if ends_word:
            _add_step(self, cython.address(walk), END_OF_WORD)
        return walk


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _add_step(trie: Trie, walk: cython.pointer[Walk], character: int32_t) -> cython.void:
    parent = walk.node
    node = walk.node = child_of(trie, walk, character)
    if not node.parent:
        parent.children |= cython.cast(uint32_t, 1) << (character & 31)
        node.parent, node.character, node.id = parent - trie.nodes + 1, character, -1
        trie.size += 1


@cython.cfunc
@cython.inline
@cython.exceptval(check=False)
def _prefetch_path(trie: Trie, text: str) -> cython.void:
    hashed = trie.root.hashed
    character: cython.Py_UCS4
    for character in text:
        hashed = fold(hashed ^ ord(character), trie.multiplier)
        prefetch(trie.nodes + (hashed & trie.mask))
