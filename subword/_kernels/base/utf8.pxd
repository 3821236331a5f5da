from libc.stdint cimport int32_t, uint8_t

cdef inline Py_ssize_t write_character(uint8_t* target, int32_t code) noexcept nogil:
    """Write one to four bytes, and return how many."""
    if code < 0x80:
        target[0] = code
        return 1
    if code < 0x800:
        target[0] = 0xC0 | code >> 6
        target[1] = 0x80 | code & 0x3F
        return 2
    if code < 0x10000:
        target[0] = 0xE0 | code >> 12
        target[1] = 0x80 | code >> 6 & 0x3F
        target[2] = 0x80 | code & 0x3F
        return 3
    target[0] = 0xF0 | code >> 18
    target[1] = 0x80 | code >> 12 & 0x3F
    target[2] = 0x80 | code >> 6 & 0x3F
    target[3] = 0x80 | code & 0x3F
    return 4

cdef inline Py_ssize_t read_character(
    const uint8_t* source, Py_ssize_t left, int32_t* code
) noexcept nogil:
    """Read one character and return its width. Whatever the bytes, `code` is a code point."""
    cdef int32_t lead = source[0]
    if lead < 0x80:
        code[0] = lead
        return 1
    if lead < 0xE0 and left >= 2:
        code[0] = (lead & 0x1F) << 6 | source[1] & 0x3F
        return 2
    if lead < 0xF0 and left >= 3:
        code[0] = (lead & 0x0F) << 12 | (source[1] & 0x3F) << 6 | source[2] & 0x3F
        return 3
    if left >= 4:
        lead = (lead & 7) << 18 | (source[1] & 0x3F) << 12 | (source[2] & 0x3F) << 6
        code[0] = min(lead | source[3] & 0x3F, 0x10FFFF)
        return 4
    code[0] = 0xFFFD
    return 1
