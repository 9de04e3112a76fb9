// The initialisation of the standard streams, without the wide ones. See locale.cpp.
#include <bits/c++config.h>
#undef _GLIBCXX_USE_WCHAR_T

#include <c++98/ios_init.cc>
