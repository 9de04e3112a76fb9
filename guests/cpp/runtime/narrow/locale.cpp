// The "C" locale with only the facets that narrow streams use. The others are most of the library's
// code, and a program that names none of them need not compile them to machine code.
#define _GLIBCXX_USE_CXX11_ABI 1
#include <locale>

template <class FacetPointer> struct IsKept : std::false_type {};
template <> struct IsKept<std::ctype<char> *> : std::true_type {};
template <> struct IsKept<std::codecvt<char, char, std::mbstate_t> *> : std::true_type {};
template <> struct IsKept<std::numpunct<char> *> : std::true_type {};
template <> struct IsKept<std::num_get<char> *> : std::true_type {};
template <> struct IsKept<std::num_put<char> *> : std::true_type {};

// `num_get` and `num_put` find their cache by the id of the old ABI's `numpunct`.
extern std::locale::id old_numpunct_id __asm__("_ZNSt8numpunctIcE2idE");

#define _M_init_facet(...) \
  if (IsKept<decltype(__VA_ARGS__)>::value) _M_init_facet_unchecked(__VA_ARGS__)
#define _M_init_extra(caches) _M_caches[old_numpunct_id._M_id()] = __npc

#include <c++11/locale_init.cc>
