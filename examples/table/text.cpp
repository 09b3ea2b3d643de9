#include "text.hpp"

#include <algorithm>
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

constexpr std::size_t max_file_bytes = std::size_t{1} << 30;  // ICU counts in 32 bits

std::string read_bytes(const std::filesystem::path& path) {
  std::ifstream in(path, std::ios::binary);
  if (!in) throw std::system_error(errno, std::generic_category(), "cannot open " + path.string());
  std::string bytes;
  for (std::string block(1 << 16, '\0'); in.read(block.data(), std::ssize(block)).gcount() > 0;) {
    bytes.append(block, 0, static_cast<std::size_t>(in.gcount()));
    if (bytes.size() > max_file_bytes) throw std::runtime_error(path.string() + " is larger than the limit of 1 GiB");
  }
  if (in.bad()) throw std::system_error(errno, std::generic_category(), "cannot read " + path.string());
  return bytes;
}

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

}  // namespace

std::string read_text(const std::filesystem::path& path, const std::string& encoding) {
  const std::string bytes = read_bytes(path);
  const auto size = static_cast<int32_t>(bytes.size());
  UErrorCode status = U_ZERO_ERROR;
  int32_t mark_size = 0;
  const char* marked = ucnv_detectUnicodeSignature(bytes.data(), size, &mark_size, &status);
  const std::string name = marked != nullptr ? marked : encoding;
  const icu::UnicodeString text(bytes.data() + mark_size, size - mark_size, name.c_str());
  if (text.isBogus()) throw std::runtime_error("--encoding " + in_quotes(name) + " is not a known encoding");

  for (const char16_t undecoded : {u'\0', u'\uFFFD'}) {
    if (const int32_t at = text.indexOf(undecoded); at >= 0) {
      const auto line = 1 + std::count(text.getBuffer(), text.getBuffer() + at, u'\n');
      throw std::runtime_error("line " + std::to_string(line) + " is not " + name +
                               " text; save the table as \"CSV UTF-8\", or name its encoding, as in "
                               "--encoding windows-1252");
    }
  }
  return normalised(text, icu::Normalizer2::getNFCInstance);
}

std::string folded(std::string_view text) {
  return normalised(unicode(text), icu::Normalizer2::getNFKCCasefoldInstance);
}

std::string_view trimmed(std::string_view text) {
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

bool starts_with_letter(std::string_view text) { return u_isalpha(unicode(text).char32At(0)) != 0; }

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
