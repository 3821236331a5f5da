"""A ByteBPE from tiktoken's ranks, and back.

tiktoken joins any two neighbours whose bytes make a token, and a merge list only the pairs that it
lists. But nothing outside a token takes part in making it, so wherever it is made, it is made from
the same two halves. Listing those halves for each token, by rank, gives exactly tiktoken's cuts.
"""

from __future__ import annotations

import base64
import heapq
import os
from collections.abc import Callable, Iterable, Mapping
from itertools import count
from typing import TYPE_CHECKING

from subword._util.checks import check_int, check_texts
from subword._util.files import StrPath, read_text, write_text
from subword.errors import FormatError, SettingError, warn
from subword.text.split_patterns import SPELLED_OUT
from subword.text.splitting import NAMED_PATTERNS, Splitting
from subword.text.tiktoken_patterns import to_tiktoken
from subword.tokenizers.spelling import BYTE_CHARACTERS, spell_bytes, unspell_bytes
from subword.vocab import Vocab

if TYPE_CHECKING:
    from subword.tokenizers.base import Kinds, Tokenizer

#: Special tokens and unused slots leave gaps among the ranks, but never this many.
MAX_GAPS = 2**21
#: OpenAI's encodings, by their number of tokens: the pattern, and where the special tokens go.
_PUBLISHED: dict[int, tuple[str, dict[str, int]]] = {
    50_256: ("gpt2", {"<|endoftext|>": 50_256}),
    50_280: ("gpt2", {"<|endoftext|>": 50_256}),
    100_256: (
        "cl100k",
        {
            "<|endoftext|>": 100_257,
            "<|fim_prefix|>": 100_258,
            "<|fim_middle|>": 100_259,
            "<|fim_suffix|>": 100_260,
            "<|endofprompt|>": 100_276,
        },
    ),
    199_998: ("o200k", {"<|endoftext|>": 199_999, "<|endofprompt|>": 200_018}),
}


def read_ranks(path: StrPath) -> dict[bytes, int]:
    """Each token's rank, which is both its id and its priority."""
    lines = read_text(path).replace("\r", "\n").split("\n")
    ranks: dict[bytes, int] = {}
    taken: set[int] = set()
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            encoded, digits = line.split()
            # Whisper's file holds an id open with an empty token, which it writes as "=".
            token = b"" if encoded == "=" else base64.b64decode(encoded, validate=True)
            rank = int(digits)
        except ValueError:
            problem = f"is not base64, a space and a rank: {line[:60]!r}"
        else:
            if not 0 <= rank < len(lines) + MAX_GAPS:
                problem = f"has the rank {digits[:20]}, which is out of range"
            elif token in ranks or rank in taken:
                problem = "repeats an earlier token or rank"
            else:
                ranks[token] = rank
                taken.add(rank)
                continue
        raise FormatError(
            f"{os.fspath(path)}, line {number}, {problem}; it is damaged, or not a tiktoken file"
        )
    ranks.pop(b"", None)
    return ranks


def format_ranks(ranks: Mapping[bytes, int]) -> str:
    r"""
    >>> format_ranks({b" the": 262, b"!": 0})
    'IQ== 0\nIHRoZQ== 262\n'
    """
    in_order = sorted(ranks, key=ranks.__getitem__)
    return "".join(f"{base64.b64encode(token).decode()} {ranks[token]}\n" for token in in_order)


def load_tiktoken(
    kinds: Kinds,
    path: StrPath,
    *,
    pattern: str | None = None,
    special_tokens: Iterable[str] | Mapping[str, int] = (),
) -> Tokenizer:
    """Special tokens that are listed without ids take the lowest free ones."""
    ranks = {spell_bytes(token): rank for token, rank in read_ranks(path).items()}
    if (byte := _missing_byte(ranks)) is not None:
        raise FormatError(
            f"{os.fspath(path)} has no token for the byte 0x{byte:02X}; it is cut short, or not a "
            "tiktoken file"
        )
    published_pattern, published_ids = _PUBLISHED.get(len(ranks), (None, {}))
    pattern = published_pattern if pattern is None else pattern
    if pattern is None:
        raise SettingError(
            f"{os.fspath(path)} does not hold its split pattern, and its {len(ranks):,} tokens are "
            "none of OpenAI's encodings; give pattern= (--pattern): gpt2, cl100k, o200k, llama3, "
            "qwen2 or the model's own regular expression"
        )
    names = (name for name, spelled in SPELLED_OUT.items() if spelled == pattern)
    splitting = Splitting.by_pattern(next(names, pattern))
    specials = _place(special_tokens, ranks, published_ids)
    by_id = {id: token for token, id in (ranks | specials).items()}
    merges = _merges_by_rank(ranks)
    return kinds["byte-bpe"](
        Vocab.with_roles(map(by_id.get, range(max(by_id) + 1)), specials),
        merges,
        splitting=splitting,
        # tiktoken first looks a word up whole, which shows only if merging can't reach a token.
        ignore_merges=len(BYTE_CHARACTERS) + len(merges) < len(ranks),
    )


def export_tiktoken(tokenizer: Tokenizer, path: StrPath) -> None:
    if tokenizer.kind != "byte-bpe":
        raise FormatError(
            f"a tiktoken file holds a ByteBPE, not a {type(tokenizer).__name__}; train with "
            "--byte-level, or choose another format"
        )
    splitting, vocab = tokenizer.splitting, tokenizer.vocab
    pattern = _one_pattern(splitting)
    for added in tokenizer.added:
        if not added.special:
            raise _refusal(f"it has no added words, such as {added.text!r}")
    specials = {added.text: added.id for added in tokenizer.added}
    apart = {*specials.values(), *vocab.unused_ids}
    ranks = {token: id for token, id in vocab.ids.items() if id not in apart}
    _check_same_cuts(tokenizer, ranks)
    write_text(path, format_ranks({unspell_bytes(token) or b"": id for token, id in ranks.items()}))

    lacking = {
        f"split pattern ({pattern!r})": True,
        f"special tokens ({_listed(specials)})": specials,
        "unused slots": vocab.unused_ids,
        **{step.shown: True for step in splitting.normalizer},
    }
    named = [setting for setting, is_used in lacking.items() if is_used]
    warn(f"a tiktoken file does not hold the {', or the '.join(named)}; its reader must be told")


def _place(
    special_tokens: Iterable[str] | Mapping[str, int],
    ranks: Mapping[str, int],
    published_ids: Mapping[str, int],
) -> dict[str, int]:
    names = check_texts("special_tokens", special_tokens)
    given = special_tokens if isinstance(special_tokens, Mapping) else published_ids
    limit = len(ranks) + MAX_GAPS
    ids = {n: check_int(f"the id of {n!r}", given[n], maximum=limit) for n in names if n in given}
    taken = set(ranks.values())
    for name in names:
        if name in ranks or ids.get(name) in taken:
            raise SettingError(f"the special token {name!r}, or its id, is taken; choose another")
        if name in ids:
            taken.add(ids[name])
    free = (id for id in count() if id not in taken)
    return {name: ids[name] if name in ids else next(free) for name in dict.fromkeys(names)}


def _one_pattern(splitting: Splitting) -> str:
    if splitting.prefix_space:
        raise _refusal("it can't put a space before the text")
    if splitting.rule in NAMED_PATTERNS and not splitting.patterns:
        return SPELLED_OUT.get(splitting.rule, splitting.rule)
    if splitting.rule == "none" and [p.keep for p in splitting.patterns] in (["both"], ["matches"]):
        if pattern := to_tiktoken(splitting.patterns[0].pattern):
            return pattern
        raise _refusal("it reads this model's split pattern in another way")
    raise _refusal("it splits text by the matches of one pattern, and this model does not")


def _check_same_cuts(tokenizer: Tokenizer, ranks: Mapping[str, int]) -> None:
    if (byte := _missing_byte(ranks)) is not None:
        raise _refusal(f"it needs a token for every byte, and 0x{byte:02X} has none")
    for token in ranks:
        if not unspell_bytes(token):
            raise _refusal(f"its tokens are bytes, and {token!r} does not spell any")
    theirs = _merges_by_rank(ranks)
    ours = list(tokenizer.model_settings()["merges"])
    if ours != theirs:
        # Some published lists also have pairs that never come to be used.
        priority = {pair: place for place, pair in enumerate(dict.fromkeys(ours))}
        halves = (_halves(token, lambda *pair: priority.get(pair)) for token in ranks)
        ours = sorted(filter(None, halves), key=priority.__getitem__)
    if ours != theirs:
        pairs = (a or b for a, b in zip([*ours, ()], [*theirs, ()], strict=False) if a != b)
        raise _refusal(
            "it merges in the order of the ids, and this model does not, as the token "
            f"{''.join(next(pairs))!r} shows"
        )
    if not tokenizer.model_settings()["ignore_merges"]:
        made = {*BYTE_CHARACTERS.values(), *map("".join, ours)}
        for token in ranks:
            if token not in made:
                raise _refusal(f"it would use the token {token!r}, which no merge here reaches")


def _merges_by_rank(ranks: Mapping[str, int]) -> list[tuple[str, str]]:
    """
    >>> _merges_by_rank({"bc": 0, "ab": 1, "abc": 2, "xyz": 3})
    [('b', 'c'), ('a', 'b'), ('a', 'bc')]
    """
    rank_of = ranks.get
    in_order = sorted(ranks, key=ranks.__getitem__)
    halves = (_halves(token, lambda left, right: rank_of(left + right)) for token in in_order)
    return list(filter(None, halves))


def _halves(token: str, rank_of: Callable[[str, str], int | None]) -> tuple[str, str] | None:
    """The last merge on the way from a token's characters to it, if merging gets there."""
    size = len(token)
    # For each piece, its end by its start and its start by its end; -1 inside a piece.
    ends, starts = list(range(1, size + 2)), list(range(-1, size))
    queue = [
        (rank, at, at + 1, at + 2)
        for at, rank in enumerate(map(rank_of, token, token[1:]))
        if rank is not None
    ]
    heapq.heapify(queue)
    while queue:
        _, start, middle, end = heapq.heappop(queue)
        if ends[start] != middle or ends[middle] != end:
            continue
        if end - start == size:
            return token[:middle], token[middle:]
        ends[start], ends[middle], starts[end] = end, -1, start
        for a, b, c in ((starts[start], start, end), (start, end, ends[end])):
            if a >= 0 and c <= size and (rank := rank_of(token[a:b], token[b:c])) is not None:
                heapq.heappush(queue, (rank, a, b, c))
    return None


def _missing_byte(ranks: Mapping[str, int]) -> int | None:
    return next((byte for byte, token in BYTE_CHARACTERS.items() if token not in ranks), None)


def _listed(specials: Mapping[str, int], most: int = 5) -> str:
    shown = [f"{token!r}: {id}" for token, id in specials.items()]
    return ", ".join(shown[:most] + ["..."] * (len(shown) > most))


def _refusal(reason: str) -> FormatError:
    return FormatError(
        f"tiktoken would cut text differently: {reason}; export in the format 'huggingface' instead"
    )
