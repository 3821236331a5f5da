from cpython.object cimport PyObject

from subword._kernels.base.buffers cimport Buffer

cdef extern from "Python.h":
    void PyObject_GC_UnTrack(void* container)
    bint PyUnicode_Check(object text)
    Py_ssize_t PyUnicode_GetLength(object text) except -1
    object PyUnicode_FromKindAndData(int kind, const void* data, Py_ssize_t length)

# These only read what never changes in a string, once its length has been asked for.
cdef extern from "Python.h" nogil:
    Py_ssize_t PyUnicode_GET_LENGTH(PyObject* text)
    bint PyUnicode_IS_ASCII(PyObject* text)
    int PyUnicode_KIND(PyObject* text)
    void* PyUnicode_DATA(PyObject* text)
    PyObject* PyTuple_GET_ITEM(PyObject* items, Py_ssize_t place)

cdef struct Text:
    const void* data
    Py_ssize_t length
    int width  # of one character in `data`, or 0 if the data is UTF-8 already

cdef class Texts:
    cdef readonly tuple strings
    cdef readonly object ends
    cdef readonly Py_ssize_t characters

cdef int append_utf8(Buffer target, const Text* text) except -1 nogil

cdef inline void view_again(PyObject* string, Text* text) noexcept nogil:
    """For a string that `view_of` has seen."""
    text.length = PyUnicode_GET_LENGTH(string)
    text.width = 0 if PyUnicode_IS_ASCII(string) else PyUnicode_KIND(string)
    text.data = PyUnicode_DATA(string)

cdef inline int view_of(object string, Text* text) except -1:
    PyUnicode_GetLength(string)
    view_again(<PyObject*>string, text)
    return 0

cdef inline PyObject* string_at(Texts texts, Py_ssize_t row) noexcept nogil:
    return PyTuple_GET_ITEM(<PyObject*>texts.strings, row)
