"""Memory that grows without the GIL, and the way to and from NumPy arrays."""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.cpython.buffer import PyBUF_C_CONTIGUOUS, PyBuffer_Release, PyObject_GetBuffer
from cython.cimports.libc.stdint import int32_t, int64_t, uint8_t
from cython.cimports.libc.stdlib import free, realloc
from cython.cimports.libc.string import memcpy

# Bytes past a buffer's end that may be touched, so that wide loads and stores need no tail loop.
SLACK = cython.declare(Py_ssize_t, 128)


@cython.final
@cython.cclass
class Buffer:
    """`size` items of `width` bytes each."""

    def __cinit__(self, width: Py_ssize_t):
        self.width = width
        self.grow(16)

    def __dealloc__(self):
        free(self.octets)

    def grow(self, needed: Py_ssize_t) -> cython.int:
        capacity: Py_ssize_t = max(needed, 2 * self.capacity)
        memory = realloc(self.octets, capacity * self.width + SLACK)
        if not memory:
            out_of_memory()
        _point(self, memory, self.size, capacity)
        return 0

    def swap(self, other: Buffer) -> cython.void:
        memory, size, capacity = self.octets, self.size, self.capacity
        _point(self, other.octets, other.size, other.capacity)
        _point(other, memory, size, capacity)

    def to_array(self, dtype):
        array = np.empty(self.size, dtype)
        target = address(array, self.width)
        with cython.nogil:
            memcpy(target, self.octets, self.size * self.width)
        return array


@cython.cfunc
@cython.nogil
@cython.exceptval(check=False)
def _point(
    buffer: Buffer, memory: cython.p_void, size: Py_ssize_t, capacity: Py_ssize_t
) -> cython.void:
    buffer.octets = cython.cast(cython.pointer[uint8_t], memory)
    buffer.ints = cython.cast(cython.pointer[int32_t], memory)
    buffer.longs = cython.cast(cython.pointer[int64_t], memory)
    buffer.size, buffer.capacity = size, capacity


def address(array, width: Py_ssize_t) -> cython.p_void:
    """Where a contiguous array's items are, for as long as the caller holds the array."""
    view = cython.declare(cython.Py_buffer)
    PyObject_GetBuffer(array, cython.address(view), PyBUF_C_CONTIGUOUS)
    memory, found = view.buf, view.itemsize
    PyBuffer_Release(cython.address(view))
    if found != width:
        raise TypeError(f"expected an array of {width}-byte items, not {found}-byte")
    return memory


def ints_of(values) -> Buffer:
    array = np.ascontiguousarray(values, np.int32)
    buffer = Buffer(4)
    buffer.grow(array.size)
    buffer.size = array.size
    memcpy(buffer.ints, address(array, 4), 4 * buffer.size)
    return buffer


def out_of_memory() -> cython.int:
    with cython.gil:
        raise MemoryError
