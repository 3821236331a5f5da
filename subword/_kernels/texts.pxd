from subword._kernels.buffers cimport Buffer

cdef extern from "Python.h":
    bint PyUnicode_Check(object text)
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    bint PyUnicode_IS_ASCII(object text)
    int PyUnicode_KIND(object text)
    void* PyUnicode_DATA(object text)
    object PyUnicode_FromKindAndData(int kind, const void* data, Py_ssize_t length)

cdef struct Text:
    const void* data
    Py_ssize_t length
    int width  # of one character in `data`, or 0 if the data is UTF-8 already

cdef class Texts:
    cdef readonly tuple strings
    cdef readonly object ends
    cdef readonly Py_ssize_t characters
    cdef Buffer views

cdef int append_utf8(Buffer target, const Text* text) except -1 nogil

cdef inline int view_of(object string, Text* text) except -1:
    text.length = PyUnicode_GetLength(string)
    text.width = 0 if PyUnicode_IS_ASCII(string) else PyUnicode_KIND(string)
    text.data = PyUnicode_DATA(string)
    return 0
