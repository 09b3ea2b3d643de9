#include "text.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <fstream>
#include <stdexcept>
#include <system_error>

#include <unicode/normalizer2.h>
#include <unicode/uchar.h>
#include <unicode/ucnv.h>
#include <unicode/unistr.h>

namespace table {
namespace {

constexpr std::size_t block_bytes = 1 << 16;

icu::UnicodeString unicode(std::string_view text) { return icu::UnicodeString::fromUTF8(text); }

std::string utf8(const icu::UnicodeString& text) {
  std::string bytes;
  return text.toUTF8String(bytes);
}

std::string normalised(const icu::UnicodeString& text, const icu::Normalizer2* (*form)(UErrorCode&)) {
  UErrorCode status = U_ZERO_ERROR;
  const icu::Normalizer2* normaliser = form(status);
  if (U_FAILURE(status)) throw std::runtime_error(u_errorName(status));
  return utf8(normaliser->normalize(text, status));
}

icu::LocalUConverterPointer open_converter(const std::string& name) {
  UErrorCode status = U_ZERO_ERROR;
  icu::LocalUConverterPointer converter(ucnv_open(name.c_str(), &status));
  ucnv_setToUCallBack(converter.getAlias(), UCNV_TO_U_CALLBACK_STOP, nullptr, nullptr, nullptr, &status);
  if (U_FAILURE(status) != 0) throw std::runtime_error("--encoding " + in_quotes(name) + " is not a known encoding");
  return converter;
}

/// `bytes` as UTF-8. No table has a NUL, but UTF-16 that is read as something else does.
std::string decoded(std::string_view bytes, const std::string& encoding) {
  const auto from = open_converter(encoding);
  const auto to = open_converter("UTF-8");
  std::string text;
  text.reserve(bytes.size());
  std::array<char16_t, 1024> pivot{};
  char16_t* pivot_source = pivot.data();
  char16_t* pivot_target = pivot.data();
  const char* source = bytes.data();
  UErrorCode status = U_BUFFER_OVERFLOW_ERROR;
  for (std::string block(block_bytes, '\0'); status == U_BUFFER_OVERFLOW_ERROR;) {
    status = U_ZERO_ERROR;
    char* target = block.data();
    ucnv_convertEx(to.getAlias(), from.getAlias(), &target, block.data() + block.size(), &source,
                   bytes.data() + bytes.size(), pivot.data(), &pivot_source, &pivot_target, pivot.data() + pivot.size(),
                   0, 1, &status);
    text.append(block.data(), target);
  }
  if (U_FAILURE(status) == 0 && !text.contains('\0')) return text;
  const auto line = 1 + std::ranges::count(std::string_view(text).substr(0, text.find('\0')), '\n') +
                    (text.contains('\0') ? 0 : std::count(pivot_source, pivot_target, u'\n'));
  throw std::runtime_error(
      "line " + std::to_string(line) + " is not " + encoding +
      " text; save the table as \"CSV UTF-8\", or name its encoding, as in --encoding windows-1252");
}

}  // namespace

std::string read_text(const std::filesystem::path& path, const std::string& encoding) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  std::string bytes;
  for (std::string block(block_bytes, '\0'); in.read(block.data(), std::ssize(block)).gcount() > 0;) {
    bytes.append(block, 0, static_cast<std::size_t>(in.gcount()));
  }
  if (in.bad()) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  UErrorCode status = U_ZERO_ERROR;
  int32_t mark_size = 0;
  const auto start = static_cast<int32_t>(std::min(bytes.size(), block_bytes));
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), start, &mark_size, &status);
  return decoded(std::string_view(bytes).substr(static_cast<std::size_t>(mark_size)),
                 marked != nullptr ? marked : encoding);
}

std::string composed(std::string_view text) {
  return normalised(unicode(text).findAndReplace(u"\u00A0", u" "), icu::Normalizer2::getNFCInstance);
}

std::string folded(std::string_view text) {
  return normalised(unicode(text), icu::Normalizer2::getNFKCCasefoldInstance);
}

std::string_view trimmed(std::string_view text) {
  const auto is_plain = [](char letter) { return letter > ' ' && letter <= '~'; };
  if (text.empty() || (is_plain(text.front()) && is_plain(text.back()))) return text;
  constexpr std::string_view blanks[] = {" ", "\t", "\r", "\n", "\u00A0", "\u200B", "\u3000", "\uFEFF"};
  for (std::size_t before = 0; before != text.size();) {
    before = text.size();
    for (const std::string_view blank : blanks) {
      if (text.starts_with(blank)) text.remove_prefix(blank.size());
      if (text.ends_with(blank)) text.remove_suffix(blank.size());
    }
  }
  return text;
}

bool is_currency_sign(std::string_view text) { return u_charType(unicode(text).char32At(0)) == U_CURRENCY_SYMBOL; }

std::string first_letters(std::string_view text, int count) {
  const icu::UnicodeString letters = unicode(text);
  return utf8(letters.tempSubString(0, letters.moveIndex32(0, count)));
}

std::string printable(std::string_view text) {
  const icu::UnicodeString letters = unicode(text);
  icu::UnicodeString shown;
  for (int32_t i = 0; i < letters.length(); ++i) {
    if (const char16_t letter = letters[i]; u_isISOControl(letter) != 0) {
      constexpr std::u16string_view hex = u"0123456789abcdef";
      shown.append(u"\\x", 2).append(hex[letter / 16U]).append(hex[letter % 16U]);
    } else {
      shown.append(letter);
    }
  }
  return utf8(shown);
}

std::string in_quotes(std::string_view text) {
  const std::string start = first_letters(text, 60);
  return '"' + printable(start) + (start.size() < text.size() ? "...\"" : "\"");
}

std::string listed(const std::vector<std::string>& names) {
  constexpr std::size_t most_listed = 20;
  std::string list;
  for (std::size_t i = 0; i < std::min(names.size(), most_listed); ++i) list += ' ' + in_quotes(names[i]);
  return names.size() > most_listed ? list + " ..." : list;
}

std::size_t display_width(std::string_view text) {
  const icu::UnicodeString letters = unicode(text);
  std::size_t width = 0;
  for (int32_t i = 0; i < letters.length(); i = letters.moveIndex32(i, 1)) {
    const int32_t kind = u_getIntPropertyValue(letters.char32At(i), UCHAR_EAST_ASIAN_WIDTH);
    width += kind == U_EA_WIDE || kind == U_EA_FULLWIDTH ? 2 : 1;
  }
  return width;
}

}  // namespace table
