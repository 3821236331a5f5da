"""What loading works out from a list of merges."""

from itertools import takewhile


def pair_up(merges, spaced):
    def is_pair(merge):
        is_listed = isinstance(merge, list | tuple) and len(merge) == 2
        return is_listed and all(isinstance(token, str) and token for token in merge)

    split = (merge.split(" ") if spaced and isinstance(merge, str) else merge for merge in merges)
    return [tuple(merge) for merge in takewhile(is_pair, split)]


def find_merge_ids(pairs, ids):
    return [
        [ids[left] for left, _ in pairs],
        [ids[right] for _, right in pairs],
        [ids[left + right] for left, right in pairs],
    ]


def meeting_characters(pairs):
    return {left[-1] + right[0] for left, right in pairs}
