"""Everything random in vector training: which words are kept, their windows, and the noise.

The result is a plan with a step for each kept word, which vector_steps carries out.
"""

import cython
from cython.cimports.libc.stdint import int32_t, int64_t, uint32_t, uint64_t

size = cython.typedef(cython.Py_ssize_t)
Random = cython.typedef(cython.pointer[uint64_t])

# A noise word that equals the target is drawn again. Where one word has nearly all the chance
# that could take for ever, so after this many draws any other word will do.
MAX_REDRAWS = cython.declare(cython.int, 64)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def next_bits(state: Random) -> uint64_t:
    """SplitMix64."""
    state[0] += cython.cast(uint64_t, 0x9E3779B97F4A7C15)
    bits: uint64_t = state[0]
    bits = (bits ^ (bits >> 30)) * cython.cast(uint64_t, 0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * cython.cast(uint64_t, 0x94D049BB133111EB)
    return bits ^ (bits >> 31)


@cython.cfunc
@cython.inline
@cython.nogil
@cython.exceptval(check=False)
def below(bits: uint64_t, limit: uint64_t) -> size:
    """A number from 0 to `limit - 1`, made of the high half of `bits`."""
    return (bits >> 32) * limit >> 32


def draw_windows(
    ids: cython.const[int32_t][::1],
    offsets: cython.const[int64_t][::1],
    pieces: cython.const[int64_t][:, ::1],
    keep: cython.const[uint32_t][::1],
    window: size,
    state: uint64_t,
    targets: int32_t[:, ::1],
    windows: int32_t[:, ::1],
    steps: size = 0,
) -> size:
    """Subsample some pieces of the corpus, add them after `steps` steps, and return the total.

    A piece is a start and a stop in `ids`, and the number of the sentence that it starts in.
    `keep` holds chances out of 2**32. A step's word goes to `targets[step, 0]`, and its window,
    as the first step and one past the last, to `windows[step]`.
    """
    random: Random = cython.address(state)
    piece: size
    step: size
    with cython.nogil:
        for piece in range(pieces.shape[0]):
            at: size = pieces[piece, 0]
            sentence: size = pieces[piece, 2]
            while at < pieces[piece, 1]:
                sentence += 1
                end: size = min(offsets[sentence], pieces[piece, 1])
                first: size = steps
                while at < end:
                    # Written first and kept after, since a branch here can't be predicted.
                    targets[steps, 0] = ids[at]
                    steps += cython.cast(uint32_t, next_bits(random)) <= keep[ids[at]]
                    at += 1
                if steps == first + 1:
                    steps = first  # a word left alone has no context
                for step in range(first, steps):
                    radius: size = 1 + below(next_bits(random), window)
                    windows[step, 0] = max(first, step - radius)
                    windows[step, 1] = min(steps, step + radius + 1)
    return steps


def draw_noise(noise: cython.const[uint32_t][:, ::1], state: uint64_t, targets: int32_t[:, ::1]):
    """Fill each row of `targets`, after its first word, with other words.

    `noise` is an alias table of two words or more: a chance out of 2**32, and an alias.
    """
    random: Random = cython.address(state)
    words: size = noise.shape[0]
    step: size
    column: size
    with cython.nogil:
        for step in range(targets.shape[0]):
            word: size = targets[step, 0]
            for column in range(1, targets.shape[1]):
                for _ in range(MAX_REDRAWS):
                    bits: uint64_t = next_bits(random)
                    other: size = below(bits, words)
                    alias: size = noise[other, 1]
                    # All ones to take the alias, again without a branch.
                    swap: size = -cython.cast(size, cython.cast(uint32_t, bits) > noise[other, 0])
                    other ^= (other ^ alias) & swap
                    if other != word:
                        break
                else:
                    other = (word + 1 + below(next_bits(random), words - 1)) % words
                targets[step, column] = other
