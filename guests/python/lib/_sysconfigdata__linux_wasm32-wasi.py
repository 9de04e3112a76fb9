"""The build settings that `sysconfig` reads."""

build_time_vars = {
    "ABIFLAGS": "",
    "EXT_SUFFIX": ".cpython-313-wasm32-wasi.so",
    "MACHDEP": "linux",
    "Py_DEBUG": 0,
    "Py_GIL_DISABLED": 0,
    "TZPATH": "/usr/share/zoneinfo",
    "VERSION": "3.13",
    "WITH_DOC_STRINGS": 1,
}
