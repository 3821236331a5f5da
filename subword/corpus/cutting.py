"""Blocks of a file to pieces of a bounded size."""

from collections.abc import Iterable, Iterator

from subword.errors import InputError
from subword.text.cuts import FindCut, any_gap_cut, line_cut

#: After so many bytes with no safe cut, any line end or tab will do.
MAX_UNCUT = 16 << 20
#: The longest stretch that is held in memory for want of any place to cut it.
MAX_UNBROKEN = 1 << 30


def cut_up(
    blocks: Iterable[bytes], size: int, find_cut: FindCut, name: str, *, promptly: bool = False
) -> Iterator[tuple[bytes, bool]]:
    """The same bytes in pieces of about `size`, each with whether its last line goes on.

    With `promptly`, whole lines are passed on as soon as they have come.
    """
    earlier: list[bytes] = []
    held = 0
    for block in filter(None, blocks):
        held += len(block)
        # Only the latest block is searched, so that bytes are copied once; small ones are joined.
        if earlier and len(earlier[-1]) < 4096:
            block = earlier.pop() + block
        cut = line_cut(block, 0) if promptly else 0
        if not cut and held >= size:
            # A cut is judged by the character before it, which must be in the block.
            cut = find_cut(block, 3 if earlier else 0)
            if not cut and held > MAX_UNCUT and find_cut is not line_cut:
                cut = any_gap_cut(block, 0)
        if cut:
            yield b"".join([*earlier, memoryview(block)[:cut]]), block[cut - 1] != ord("\n")
            earlier, block = [], block[cut:]
            held = len(block)
        elif held > MAX_UNBROKEN:
            raise InputError(
                f"{name} runs on for over {MAX_UNBROKEN >> 20:,} MB with no break; "
                "check that it is text, and break it into lines"
            )
        earlier.append(block)
    if held:
        yield b"".join(earlier), False
