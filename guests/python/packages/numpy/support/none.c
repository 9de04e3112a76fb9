// Replaces modules.c in the guest without numpy.
void add_package_modules(void) {}
void finish_package_modules(void) {}
