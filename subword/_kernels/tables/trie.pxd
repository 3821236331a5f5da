from libc.stdint cimport int32_t, uint8_t, uint32_t, uint64_t

from subword._kernels.base.machine cimport fold, prefetch
from subword._kernels.base.utf8 cimport read_character

cdef enum:
    END_OF_WORD = 0x110000  # one past the last code point, so that no character is mistaken for it

cdef struct Node:
    uint32_t parent  # its place plus one; 0 in an empty node
    int32_t character
    int32_t id  # or -1
    uint32_t children  # a bit for each child's character, modulo 32

# A node, and the hash of the path to it.
cdef struct Walk:
    Node* node
    uint64_t hashed

cdef class Trie:
    cdef Node* nodes
    cdef uint64_t mask, multiplier, size
    cdef Walk root

    cdef int fill(self, list texts, ids, list ends_words) except -1
    cdef Walk add_path(self, str text, bint ends_word)

cdef inline Node* child_of(Trie trie, Walk* walk, int32_t character) noexcept nogil:
    """The child, or the empty node where it belongs. This moves the walk's hash on."""
    cdef uint32_t parent = walk.node - trie.nodes + 1
    walk.hashed = fold(walk.hashed ^ character, trie.multiplier)
    cdef uint64_t place = walk.hashed
    cdef Node* node
    while True:
        node = trie.nodes + (place & trie.mask)
        if node.parent == parent and node.character == character or not node.parent:
            return node
        place += 1

cdef inline bint step(Trie trie, Walk* walk, int32_t character) noexcept nogil:
    """Go on to a child. If there is none, the walk is over."""
    if not walk.node.children >> (character & 31) & 1:
        return False
    walk.node = child_of(trie, walk, character)
    return walk.node.parent != 0

cdef inline void prefetch_walk(Trie trie, const uint8_t* utf8) noexcept nogil:
    """The first six steps from the root, whatever the text's length. Reads up to 24 bytes."""
    cdef uint64_t hashed = trie.root.hashed
    cdef int32_t character, place
    for place in range(6):
        utf8 += read_character(utf8, 4, &character)
        hashed = fold(hashed ^ character, trie.multiplier)
        prefetch(trie.nodes + (hashed & trie.mask))
