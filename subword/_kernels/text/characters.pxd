# The bits of subword._util.unicode.flags().
cdef enum:
    WHITESPACE = 1
    CONTROL = 2
    PUNCTUATION = 4
    IDEOGRAPH = 8
    ACCENT = 16
    LETTER = 32
    NUMBER = 64
    UPPERISH = 128
    LOWERISH = 256
    WORD = 512
    HAS_LOWERCASE = 1024
    DECOMPOSES = 2048
    COMPATIBLE = 4096
    COMBINES = 8192
    COMPOSES = 16384
    MARK = 32768
    ANY = 65536  # no character's flag: it is present in every text

# The values of subword._util.unicode.cluster_roles().
cdef enum:
    EXTENDS = 1
    PREPENDS = 2
    STANDS_ALONE = 3
