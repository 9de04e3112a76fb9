"""The stages that build the C and C++ sysroot."""
