"""The fields of a protobuf message, and the pieces of a SentencePiece model, which are many."""

import cython
import numpy as np
from cython import Py_ssize_t
from cython.cimports.libc.stdint import uint8_t, uint64_t
from cython.cimports.subword._kernels.base.buffers import Buffer, push
from cython.cimports.subword._kernels.base.strings import decoded

# `value` is a number, or the length of the bytes that end at `end`.
Field = cython.struct(number=uint64_t, wire=cython.int, value=uint64_t, end=Py_ssize_t)


def read_fields(data: bytes) -> dict:
    """The last value of each field, by its number and wire type: an int, or bytes."""
    field = cython.declare(Field)
    field.end = 0
    fields = {}
    while _next_field(data, len(data), cython.address(field)):
        fields[field.number, field.wire] = (
            _bytes_of(data, field) if field.wire == 2 else field.value
        )
    return fields


def read_model(data: bytes) -> tuple:
    """Each piece's text, score and type; and the model's other messages, by number."""
    field, part = cython.declare(Field), cython.declare(Field)
    texts, scores, types, others = [], Buffer(4), Buffer(4), {}
    octets: cython.p_const_uchar = data
    field.end = 0
    while _next_field(data, len(data), cython.address(field)):
        if field.wire != 2:
            continue
        if field.number != 1:
            others.setdefault(field.number, []).append(_bytes_of(data, field))
            continue
        text, part.end = "", field.end - field.value
        push(scores, 0)
        push(types, 1)
        while _next_field(data, field.end, cython.address(part)):
            if part.number == 1 and part.wire == 2:
                text = decoded(octets + part.end - part.value, part.value)
            elif part.number == 2 and part.wire == 5:
                scores.ints[scores.size - 1] = part.value
            elif part.number == 3 and part.wire == 0:
                types.ints[types.size - 1] = part.value
        texts.append(text)
    # A message that comes twice is read as the two joined.
    messages = {number: b"".join(parts) for number, parts in others.items()}
    return texts, scores.to_array(np.float32), types.to_array(np.int32), messages


@cython.cfunc
def _bytes_of(data: bytes, field: Field) -> bytes:
    return data[field.end - cython.cast(Py_ssize_t, field.value) : field.end]


@cython.cfunc
def _next_field(data: bytes, stop: Py_ssize_t, field: cython.pointer[Field]) -> cython.int:
    if field.end >= stop:
        return False
    octets = cython.cast(cython.pointer[uint8_t], cython.cast(cython.p_char, data))
    key = _varint(octets, stop, field)
    field.number, field.wire, field.value = key >> 3, key & 7, 0
    if field.wire not in (0, 1, 2, 5) or not field.number:
        raise ValueError("it is not a protobuf message")
    if field.wire in (0, 2):
        field.value = _varint(octets, stop, field)
    size: uint64_t = (
        field.value if field.wire == 2 else 4 * (field.wire == 5) + 8 * (field.wire == 1)
    )
    if size > cython.cast(uint64_t, stop - field.end):
        raise ValueError("it is cut short")
    if field.wire != 2:
        for place in range(cython.cast(Py_ssize_t, size)):
            field.value |= cython.cast(uint64_t, octets[field.end + place]) << 8 * place
    field.end += size
    return True


@cython.cfunc
def _varint(
    octets: cython.pointer[uint8_t], stop: Py_ssize_t, field: cython.pointer[Field]
) -> uint64_t:
    value: uint64_t = 0
    shift: cython.int = 0
    while field.end < stop and shift < 64:
        byte = octets[field.end]
        value |= cython.cast(uint64_t, byte & 0x7F) << shift
        field.end, shift = field.end + 1, shift + 7
        if byte < 0x80:
            return value
    raise ValueError("it is cut short")
