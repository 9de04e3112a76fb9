"""Getters that bypass attribute lookup, which a metaclass or shared isolation can intercept."""

from types import FrameType, FunctionType

# `shared.introspection` replaces these two descriptors with ones that hide the test.
get_frame_code = vars(FrameType)["f_code"].__get__
get_function_code = vars(FunctionType)["__code__"].__get__
get_mro = vars(type)["__mro__"].__get__
get_class_dict = vars(type)["__dict__"].__get__
