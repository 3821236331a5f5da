"""What loading works out from a list of merges."""

from itertools import takewhile

from subword.tokenizers.spelling import unspell_bytes


def pair_up(merges, spaced):
    def is_pair(merge):
        is_listed = isinstance(merge, list | tuple) and len(merge) == 2
        return is_listed and all(isinstance(token, str) and token for token in merge)

    split = (merge.split(" ") if spaced and isinstance(merge, str) else merge for merge in merges)
    return [tuple(merge) for merge in takewhile(is_pair, split)]


def find_ids(pairs, tokens):
    ids = {token: id for id, token in enumerate(tokens)}
    return [
        [ids.get(left, -1) for left, _ in pairs],
        [ids.get(right, -1) for _, right in pairs],
        [ids.get(left + right, -1) for left, right in pairs],
    ]


def meeting_bytes(pairs):
    return {unspell_bytes(left[-1] + right[0]) for left, right in pairs} - {None}
