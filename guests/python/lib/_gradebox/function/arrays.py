"""Copies numpy's scalars and arrays between guests, so that they compare as in one process."""

import importlib
from typing import Any

# The dtype kinds that hold no pointers. An array of objects is copied item by item.
POINTER_FREE_KINDS = "biufcmMSU"


def encode_node(value: Any) -> tuple[str, list[Any]] | None:
    numpy = importlib.import_module("numpy")
    if isinstance(value, numpy.generic) and value.dtype.kind in POINTER_FREE_KINDS:
        array = numpy.asarray(value)
        return "numpy scalar", [array.dtype.str, array.tobytes()]
    if type(value) is numpy.ndarray and value.dtype.kind in POINTER_FREE_KINDS + "O":
        return "ndarray", [value.dtype.str, *value.shape]
    return None


def validate_dtype(dtype: object, kinds: str) -> Any:
    if type(dtype) is not str or importlib.import_module("numpy").dtype(dtype).kind not in kinds:
        raise TypeError("only arrays of numbers, times, text or objects can be transferred")
    return dtype


def decode_scalar(dtype: object, data: bytes) -> Any:
    return importlib.import_module("numpy").frombuffer(
        data, validate_dtype(dtype, POINTER_FREE_KINDS)
    )[0]


def create_array(dtype: object, *shape: int) -> Any:
    return importlib.import_module("numpy").zeros(
        shape, validate_dtype(dtype, POINTER_FREE_KINDS + "O")
    )


def get_contents(array: Any) -> list[Any]:
    return list(array.flat) if array.dtype.hasobject else [array.tobytes()]


def set_contents(array: Any, items: list[Any]) -> None:
    numpy = importlib.import_module("numpy")
    if array.dtype.hasobject:
        for index, item in zip(numpy.ndindex(array.shape), items, strict=True):
            array[index] = item
    # An unchanged array may be read-only.
    elif items != get_contents(array):
        (data,) = items
        array[...] = numpy.frombuffer(data, array.dtype).reshape(array.shape)
