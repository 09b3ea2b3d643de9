#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>

#include <protovq/core/types.hpp>

namespace protovq::svg {

/// An sRGB colour, as in `Colour{0xd55e00}`.
struct Colour {
  std::uint32_t rgb = 0;
  bool operator==(const Colour&) const = default;
};

inline constexpr Colour black{0x000000};
inline constexpr Colour ink{0x222222};
inline constexpr Colour grey{0xb4b4b4};
inline constexpr Colour white{0xffffff};

/// The colour at `fraction` of the way between two others.
inline Colour blend(Colour from, Colour to, double fraction) {
  Colour result;
  for (const unsigned shift : {0U, 8U, 16U}) {
    const double first = from.rgb >> shift & 0xffU;
    const double last = to.rgb >> shift & 0xffU;
    result.rgb |= static_cast<std::uint32_t>(std::lround(first + (last - first) * fraction)) << shift;
  }
  return result;
}

/// The colour of the class or series with this index. The first seven are Okabe and Ito's, which readers with a colour
/// deficiency can tell apart; later ones are darker and lighter shades of them, and after 35 they repeat.
inline Colour palette(Index index) {
  constexpr std::array<Colour, 7> hues{
      {{0x0072b2}, {0xe69f00}, {0x009e73}, {0xd55e00}, {0xcc79a7}, {0x56b4e9}, {0xf0e442}}};
  const Index round = index / std::ssize(hues) % 5;
  const double shade = round == 0 ? 0 : round <= 2 ? 0.45 : 0.68;
  return blend(hues[detail::to_size(index) % hues.size()], round % 2 == 1 ? black : white, shade);
}

/// How numbers become colours.
enum class Shades {
  viridis,  ///< Dark violet to yellow.
  greys,    ///< White to black, for print.
};

/// The colour at `fraction`, from 0 to 1, of a scale.
inline Colour shade(Shades shades, double fraction) {
  if (shades == Shades::greys) return blend(white, black, fraction);
  constexpr std::array<Colour, 9> stops{
      {{0x440154}, {0x472d7b}, {0x3b528b}, {0x2c728e}, {0x21918c}, {0x28ae80}, {0x5ec962}, {0xaddc30}, {0xfde725}}};
  const double place = fraction * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(place), stops.size() - 2);
  return blend(stops[below], stops[below + 1], place - static_cast<double>(below));
}

/// Black or white, whichever is easier to read on the background.
inline Colour readable_on(Colour background) {
  const std::uint32_t rgb = background.rgb;
  return 299 * (rgb >> 16U & 0xffU) + 587 * (rgb >> 8U & 0xffU) + 114 * (rgb & 0xffU) > 118'000 ? black : white;
}

}  // namespace protovq::svg
