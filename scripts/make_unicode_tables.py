"""Write subword/_unicode/tables.json. Run it with Python 3.11, whose database is Unicode 14.0.

Ids must equal those of Hugging Face tokenizers 0.23 and tiktoken, and must not change with the
user's Python. Those libraries mix several versions of Unicode, so each table starts from 14.0 and
applies the differences that are listed here:

    BERT's control characters, punctuation and accents         8.0
    decompositions, compositions and combining classes         9.0
    the marks that StripAccents deletes                        9.0
    letters, numbers and marks in split patterns and words    16.0
    lower case and grapheme clusters                          17.0

The data comes from the Unicode Character Database, (c) Unicode, Inc., under the Unicode License.
Saved models depend on the result: changing it changes their ids.
"""

import json
import string
import sys
import textwrap
import unicodedata
from collections.abc import Iterable
from pathlib import Path

from subword._util import unicode

SOURCE_VERSION = "14.0.0"
CODE_POINTS = range(sys.maxunicode + 1)

WHITE_SPACE = "0009-000D 0020 0085 00A0 1680 2000-200A 2028-2029 202F 205F 3000"
# Extension E starts at 2B820, but Hugging Face has 2B920, and its ids are the ones to match.
IDEOGRAPHS = """
    3400-4DBF 4E00-9FFF F900-FAFF 20000-2A6DF 2A700-2B81F 2B920-2CEAF 2F800-2FA1F
"""
# What `\w` takes beyond its categories: the two joiners, and letters in circles and squares.
OTHER_WORD_CHARACTERS = "200C-200D 24B6-24E9 1F130-1F149 1F150-1F169 1F170-1F189"
HANGUL_SYLLABLES = "AC00-D7A3"
HANGUL_VOWELS_AND_FINALS = "1161-1175 11A8-11C2"

NOT_FORMAT_IN_8 = "0890-0891 08E2 110CD 13430-13438"
PUNCTUATION_ONLY_IN_8 = "166D 111C9"
NOT_PUNCTUATION_IN_8 = """
    061D 09FD 0A76 0C77 0C84 1B7D-1B7E 2E43-2E4F 2E52-2E5D 10EAD 10F55-10F59 10F86-10F89
    1144B-1144F 1145A-1145B 1145D 11660-1166C 116B9 1183B 11944-11946 119E2 11A3F-11A46
    11A9A-11A9C 11A9E-11AA2 11C41-11C45 11C70-11C71 11EF7-11EF8 11FFF 12FF1-12FF2 16E97-16E9A
    16FE2 1E95E-1E95F
"""
NONSPACING_ONLY_IN_8 = "1734"
NOT_NONSPACING_IN_8 = """
    07FD 0898-089F 08CA-08E1 09FE 0AFA-0AFF 0B55 0C04 0C3C 0D00 0D3B-0D3C 0D81 0EBA 180F
    1885-1886 1ABF-1ACE 1DF6-1DFB A82C A8C5 A8FF A9BD 10D24-10D27 10EAB-10EAC 10F46-10F50
    10F82-10F85 11070 11073-11074 110C2 111C9 111CF 1123E 1133B 11438-1143F 11442-11444 11446
    1145E 1182F-11837 11839-1183A 1193B-1193C 1193E 11943 119D4-119D7 119DA-119DB 119E0
    11A01-11A0A 11A33-11A38 11A3B-11A3E 11A47 11A51-11A56 11A59-11A5B 11A8A-11A96 11A98-11A99
    11C30-11C36 11C38-11C3D 11C3F 11C92-11CA7 11CAA-11CB0 11CB2-11CB3 11CB5-11CB6 11D31-11D36
    11D3A 11D3C-11D3D 11D3F-11D45 11D47 11D90-11D91 11D95 11D97 11EF3-11EF4 16F4F 16FE4
    1CF00-1CF2D 1CF30-1CF46 1E000-1E006 1E008-1E018 1E01B-1E021 1E023-1E024 1E026-1E02A
    1E130-1E136 1E2AE 1E2EC-1E2EF 1E944-1E94A
"""

MARKS_ONLY_IN_9 = "1CF2-1CF3"
NOT_MARKS_IN_9 = """
    07FD 0898-089F 08CA-08D3 09FE 0AFA-0AFF 0B55 0C04 0C3C 0D00 0D3B-0D3C 0D81 0EBA 1715 180F
    1ABF-1ACE 1CF7 1DF6-1DFA A82C A8FF 10D24-10D27 10EAB-10EAC 10F46-10F50 10F82-10F85 11070
    11073-11074 110C2 11145-11146 111C9 111CE-111CF 1133B 1145E 1182C-1183A 11930-11935
    11937-11938 1193B-1193E 11940 11942-11943 119D1-119D7 119DA-119E0 119E4 11A01-11A0A
    11A33-11A39 11A3B-11A3E 11A47 11A51-11A5B 11A8A-11A99 11D31-11D36 11D3A 11D3C-11D3D
    11D3F-11D45 11D47 11D8A-11D8E 11D90-11D91 11D93-11D97 11EF3-11EF6 16F4F 16F7F-16F87 16FE4
    16FF0-16FF1 1CF00-1CF2D 1CF30-1CF46 1E130-1E136 1E2AE 1E2EC-1E2EF
"""

# Grapheme_Cluster_Break in 17.0: Extend, ZWJ and SpacingMark beside the marks of 16.0; Prepend;
# and Control, CR and LF.
EXTENDING_OTHERS = """
    0E33 0EB3 1ACF-1ADD 1AE0-1AEB 200C-200D FF9E-FF9F 10EFA-10EFB 11B60-11B67 1E6E3 1E6E6
    1E6EE-1E6EF 1E6F5 1F3FB-1F3FF E0020-E007F
"""
MARKS_THAT_DO_NOT_EXTEND = """
    102B-102C 1038 1062-1064 1067-106D 1083 1087-108C 108F 109A-109C 1A61 1A63-1A64 AA7B AA7D
    11720-11721
"""
PREPENDING = """
    0600-0605 06DD 070F 0890-0891 08E2 0D4E 110BD 110CD 111C2-111C3 113D1 1193F 11941 11A84-11A89
    11D46 11F02
"""
CLUSTERS_ALONE = """
    0000-001F 007F-009F 00AD 061C 180E 200B 200E-200F 2028-202E 2060-206F FEFF FFF0-FFFB
    13430-1343F 1BCA0-1BCA3 1D173-1D17A E0000-E001F E0080-E00FF E01F0-E0FFF
"""

COMBINING_AFTER_9 = """
    07FD 0898-089F 08CA-08D3 09FE 0C3C 0D3B-0D3C 0EBA 1715 1ABF-1ACE 1DF6-1DFA A82C 10D24-10D27
    10EAB-10EAC 10F46-10F50 10F82-10F85 11070 1133B 1145E 11839-1183A 1193D-1193E 11943 119E0
    11A34 11A47 11A99 11D42 11D44-11D45 11D97 16FF0-16FF1 1E130-1E136 1E2AE 1E2EC-1E2EF
"""
DECOMPOSING_AFTER_9 = """
    32FF A7F2-A7F4 AB69 10781-10785 10787-107B0 107B2-107BA 11938 1F16C 1FBF0-1FBF9
"""

CATEGORIES_IN_16 = {
    "Ll": "1C8A A7CD A7DB 10D70-10D85 1DF25-1DF2A",
    "Lm": "10D4E 10D6F 16D40-16D42 16D6B-16D6C 1E030-1E06D 1E4EB",
    "Lo": """
        105C0-105F3 10D4A-10D4D 10D4F 10EC2-10EC4 1123F-11240 11380-11389 1138B 1138E
        11390-113B5 113B7 113D1 113D3 11BC0-11BE0 11F02 11F04-11F10 11F12-11F33 1342F
        13441-13446 13460-143FA 16100-1611D 16D43-16D6A 18CFF 1B132 1B155 1E4D0-1E4EA
        1E5D0-1E5ED 1E5F0 2B739 2EBF0-2EE5D 31350-323AF
    """,
    "Lu": "1C89 A7CB-A7CC A7DA A7DC 10D50-10D65",
    "Mc": """
        0CF3 113B8-113BA 113C2 113C5 113C7-113CA 113CC-113CD 113CF 1171E 11F03 11F34-11F35
        11F3E-11F3F 11F41 1612A-1612C
    """,
    "Mn": """
        0897 0ECE 10D69-10D6D 10EFC-10EFF 11241 113BB-113C0 113CE 113D0 113D2 113E1-113E2
        11F00-11F01 11F36-11F3A 11F40 11F42 11F5A 13440 13447-13455 1611E-16129 1612D-1612F
        1E08F 1E4EC-1E4EF 1E5EE-1E5EF
    """,
    "Nd": """
        10D40-10D49 116D0-116E3 11BF0-11BF9 11F50-11F59 16130-16139 16D70-16D79 1CCF0-1CCF9
        1E4F0-1E4F9 1E5F1-1E5FA
    """,
    "No": "1D2C0-1D2D3",
}

LOWERCASE_IN_17 = {
    "1C89": "1C8A",
    "A7CB": "0264",
    "A7CC A7CE A7D2 A7D4 A7DA": "A7CD A7CF A7D3 A7D5 A7DB",
    "A7DC": "019B",
    "10D50-10D65": "10D70-10D85",
    "16EA0-16EB8": "16EBB-16ED3",
}


def listed(ranges: str) -> set[int]:
    """The code points in a list such as "0041-0043 0061"."""
    points: set[int] = set()
    for item in ranges.split():
        first, _, last = item.partition("-")
        points.update(range(int(first, 16), int(last or first, 16) + 1))
    return points


def categories(changes: dict[str, str]) -> dict[str, set[int]]:
    moved = {point: name for name, ranges in changes.items() for point in listed(ranges)}
    members: dict[str, set[int]] = {}
    for point in CODE_POINTS:
        members.setdefault(moved.get(point) or unicodedata.category(chr(point)), set()).add(point)
    return members


def among(members: dict[str, set[int]], names: str) -> set[int]:
    """The code points in any of the named categories; "L" stands for all that begin with it."""
    wanted = tuple(names.split())
    return {
        point for name, points in members.items() if name.startswith(wanted) for point in points
    }


def lowercase() -> dict[int, str]:
    mapping = {point: chr(point).lower() for point in CODE_POINTS}
    for capitals, smalls in LOWERCASE_IN_17.items():
        mapping.update(zip(sorted(listed(capitals)), map(chr, sorted(listed(smalls))), strict=True))
    return {point: lower for point, lower in mapping.items() if lower != chr(point)}


def decompositions(*, compatibility: bool) -> dict[int, str]:
    # Hangul syllables decompose by arithmetic, and need no table.
    left_out = listed(DECOMPOSING_AFTER_9) | listed(HANGUL_SYLLABLES)
    return {
        point: parts
        for point in CODE_POINTS
        if (parts := unicodedata.normalize("NFKD" if compatibility else "NFD", chr(point)))
        != chr(point)
        and point not in left_out
    }


def combining_classes() -> dict[int, int]:
    left_out = listed(COMBINING_AFTER_9)
    classes = {point: unicodedata.combining(chr(point)) for point in CODE_POINTS}
    return {point: value for point, value in classes.items() if value and point not in left_out}


def compositions(decomposing: Iterable[int]) -> list[tuple[int, int, int]]:
    triples = []
    for point in decomposing:
        # A character that NFC does not give back is excluded from composition.
        if unicodedata.is_normalized("NFC", chr(point)):
            first, second = (
                int(part, 16) for part in unicodedata.decomposition(chr(point)).split()
            )
            triples.append((first, second, point))
    return sorted(triples)


def character_classes() -> dict[int, set[int]]:
    in_14, in_16 = categories({}), categories(CATEGORIES_IN_16)
    control = among(in_14, "Cc Cf Co") - listed(NOT_FORMAT_IN_8) - set(b"\t\n\r")
    punctuation = (among(in_14, "P") - listed(NOT_PUNCTUATION_IN_8)) | listed(PUNCTUATION_ONLY_IN_8)
    accents = (among(in_14, "Mn") - listed(NOT_NONSPACING_IN_8)) | listed(NONSPACING_ONLY_IN_8)
    return {
        unicode.WHITESPACE: listed(WHITE_SPACE),
        unicode.CONTROL: control | {0xFFFD},
        unicode.PUNCTUATION: punctuation | set(map(ord, string.punctuation)),
        unicode.IDEOGRAPH: listed(IDEOGRAPHS),
        unicode.ACCENT: accents,
        unicode.LETTER: among(in_16, "L"),
        unicode.NUMBER: among(in_16, "N"),
        unicode.UPPERISH: among(in_16, "Lu Lt Lm Lo M"),
        unicode.LOWERISH: among(in_16, "Ll Lm Lo M"),
        unicode.WORD: among(in_16, "L Nl Nd M Pc") | listed(OTHER_WORD_CHARACTERS),
        unicode.MARK: (among(in_14, "M") - listed(NOT_MARKS_IN_9)) | listed(MARKS_ONLY_IN_9),
    }


def cluster_roles() -> dict[int, set[int]]:
    marks = among(categories(CATEGORIES_IN_16), "M") - listed(MARKS_THAT_DO_NOT_EXTEND)
    return {
        unicode.EXTENDS: marks | listed(EXTENDING_OTHERS),
        unicode.PREPENDS: listed(PREPENDING),
        unicode.STANDS_ALONE: listed(CLUSTERS_ALONE),
    }


def flag_runs(members: dict[int, set[int]]) -> dict[str, list[int]]:
    flags = [0] * len(CODE_POINTS)
    for flag, points in members.items():
        for point in points:
            flags[point] |= flag
    starts = [point for point in CODE_POINTS if point == 0 or flags[point] != flags[point - 1]]
    return {"starts": starts, "values": [flags[start] for start in starts]}


def mapping_columns(mapping: dict[int, str]) -> dict[str, list[int]]:
    return {
        "keys": list(mapping),
        "lengths": [len(text) for text in mapping.values()],
        "values": [ord(character) for text in mapping.values() for character in text],
    }


def make_tables() -> dict[str, dict[str, list[int]]]:
    lower, classes = lowercase(), combining_classes()
    canonical, compatible = decompositions(compatibility=False), decompositions(compatibility=True)
    first, second, composed = map(list, zip(*compositions(canonical), strict=True))
    members = character_classes() | {
        unicode.HAS_LOWERCASE: set(lower),
        unicode.DECOMPOSES: set(canonical) | listed(HANGUL_SYLLABLES),
        unicode.COMPATIBLE: set(compatible) | listed(HANGUL_SYLLABLES),
        unicode.COMBINES: set(classes),
        unicode.COMPOSES: set(second) | listed(HANGUL_VOWELS_AND_FINALS),
    }
    return {
        "flags": flag_runs(members),
        "cluster_roles": flag_runs(cluster_roles()),
        "lowercase": mapping_columns(lower),
        "canonical": mapping_columns(canonical),
        "compatibility": mapping_columns(compatible),
        "combining_classes": {"keys": list(classes), "classes": list(classes.values())},
        "compositions": {"first": first, "second": second, "composed": composed},
    }


def tables_json() -> str:
    """Each column is lines of numbers in strings, so that only the columns in use get parsed."""
    tables = {
        table: {
            name: textwrap.wrap(" ".join(map(str, values)), 92) for name, values in columns.items()
        }
        for table, columns in make_tables().items()
    }
    source = "scripts/make_unicode_tables.py, from the Unicode Character Database (c) Unicode, Inc."
    return json.dumps({"generated_by": source, **tables}, indent=1) + "\n"


if __name__ == "__main__":
    if unicodedata.unidata_version != SOURCE_VERSION:
        sys.exit(f"this needs Unicode {SOURCE_VERSION} to start from; run it with Python 3.11")
    Path(unicode.__file__).with_name("tables.json").write_bytes(tables_json().encode())
