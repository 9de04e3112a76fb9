// The table by which `std::ctype<char>` classifies characters in the "C" locale.
#include <array>
#include <locale>

using Base = std::ctype_base;

static constexpr Base::mask classify_character(int code) {
  auto is_between = [](int value, int min, int max) { return min <= value && value <= max; };
  Base::mask mask = is_between(code, ' ', '~') ? Base::print : Base::cntrl;
  if (is_between(code, 'A', 'Z')) mask |= Base::upper | Base::alpha;
  else if (is_between(code, 'a', 'z')) mask |= Base::lower | Base::alpha;
  else if (is_between(code, '0', '9')) mask |= Base::digit | Base::xdigit;
  else if (is_between(code, '!', '~')) mask |= Base::punct;
  if (is_between(code | 0x20, 'a', 'f')) mask |= Base::xdigit;
  if (code == ' ' || is_between(code, '\t', '\r')) mask |= Base::space;
  if (code == ' ' || code == '\t') mask |= Base::blank;
  return mask;
}

extern "C" constexpr std::array<Base::mask, 256> __gb_character_masks = [] {
  std::array<Base::mask, 256> masks{};
  for (int code = 0; code < 128; code++) masks[code] = classify_character(code);
  return masks;
}();
