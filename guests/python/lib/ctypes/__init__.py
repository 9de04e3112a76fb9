"""The C numbers and arrays of `ctypes`, with 64-bit Linux's sizes. There is no C code to call."""

import operator as _operator
import struct as _struct
from collections.abc import Iterator as _Iterator
from functools import cache as _cache
from typing import Any as _Any


class _Type(type):
    def __mul__(cls, length: int) -> type:
        return _get_array_type(cls, _operator.index(length))

    __rmul__ = __mul__


class _SimpleCData(metaclass=_Type):
    _type_: str

    def __init__(self, value: _Any = 0) -> None:
        self.value = value

    @classmethod
    def _convert_value(cls, value: _Any) -> _Any:
        if isinstance(value, cls):
            return value.value
        if cls._type_ == "O":
            return value
        if cls._type_ in "?fd":
            return _struct.unpack(cls._type_, _struct.pack(cls._type_, value))[0]
        bits = 8 * sizeof(cls)
        minimum = -(1 << bits - 1) if cls._type_.islower() else 0
        return (_operator.index(value) - minimum) % (1 << bits) + minimum

    @property
    def value(self) -> _Any:
        return self._value

    @value.setter
    def value(self, value: _Any) -> None:
        self._value = self._convert_value(value)

    def __bool__(self) -> bool:
        return bool(self._value)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({self._value!r})"


class Array(metaclass=_Type):
    _type_: _Any
    _length_: int

    def __init__(self, *values: object) -> None:
        if len(values) > self._length_:
            raise IndexError("invalid index")
        if issubclass(self._type_, Array):
            self._items = [self._type_() for _ in range(self._length_)]
        else:
            self._items = [_NULL if self._type_ is py_object else self._type_().value] * len(self)
        self[: len(values)] = values

    def __len__(self) -> int:
        return self._length_

    def __iter__(self) -> _Iterator[_Any]:
        return map(self.__getitem__, range(self._length_))

    def __getitem__(self, index: _Any) -> _Any:
        if isinstance(index, slice):
            return [self[position] for position in range(self._length_)[index]]
        if (item := self._items[self._check_index(index)]) is _NULL:
            raise ValueError("PyObject is NULL")
        return item

    def __setitem__(self, index: _Any, value: _Any) -> None:
        if isinstance(index, slice):
            if len(positions := range(self._length_)[index]) != len(value):
                raise ValueError("Can only assign sequence of same size")
            for position, item in zip(positions, value):
                self[position] = item
        else:
            self._items[self._check_index(index)] = self._type_._convert_value(value)

    def _check_index(self, index: int) -> int:
        if not -self._length_ <= index < self._length_:
            raise IndexError("invalid index")
        return index

    @classmethod
    def _convert_value(cls, value: _Any) -> "Array":
        return cls(*value)


@_cache
def _get_array_type(item: type, length: int) -> type:
    if length < 0:
        raise ValueError(f"Array length must be >= 0, not {length}")
    return _Type(f"{item.__name__}_Array_{length}", (Array,), {"_type_": item, "_length_": length})


def _create_simple_type(name: str, code: str) -> _Any:
    return _Type(name, (_SimpleCData,), {"_type_": code, "__module__": __name__})


def sizeof(type_or_instance: _Any, /) -> int:
    if isinstance(type_or_instance._type_, str):
        return _struct.calcsize(type_or_instance._type_.replace("O", "P"))
    return int(type_or_instance._length_) * sizeof(type_or_instance._type_)


_NULL = object()
py_object = _create_simple_type("py_object", "O")
c_bool = _create_simple_type("c_bool", "?")
c_float = _create_simple_type("c_float", "f")
c_double = _create_simple_type("c_double", "d")
c_byte = c_int8 = _create_simple_type("c_byte", "b")
c_ubyte = c_uint8 = _create_simple_type("c_ubyte", "B")
c_short = c_int16 = _create_simple_type("c_short", "h")
c_ushort = c_uint16 = _create_simple_type("c_ushort", "H")
c_int = c_int32 = _create_simple_type("c_int", "i")
c_uint = c_uint32 = _create_simple_type("c_uint", "I")
c_long = c_longlong = c_int64 = c_ssize_t = _create_simple_type("c_long", "l")
c_ulong = c_ulonglong = c_uint64 = c_size_t = _create_simple_type("c_ulong", "L")
