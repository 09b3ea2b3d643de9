#pragma once

// The frame around every saved object: signature, version, length and checksums. See docs/file-format.md.

#include <algorithm>
#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <istream>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>

#include <protovq/check_compiler.hpp>

namespace protovq {

/// Why a file could not be loaded.
enum class LoadFault {
  foreign,    ///< not a protovq file
  truncated,  ///< cut short
  damaged,    ///< a checksum fails, or the content is no valid object
  newer,      ///< written in a later version of the format
  other_type  ///< sound, but it holds something else
};

/// Thrown by `load` when the bytes are not a saved object of the requested type.
class LoadError : public std::runtime_error {
 public:
  LoadError(LoadFault fault, const std::string& message) : std::runtime_error("protovq: " + message), fault_(fault) {}

  LoadFault fault() const noexcept { return fault_; }

 private:
  LoadFault fault_;
};

namespace detail {

inline constexpr std::uint32_t format_version = 3;
inline constexpr std::string_view signature = "\x89PVQ\r\n\x1a\n";

[[noreturn]] inline void throw_damaged(const std::string& cause) {
  throw LoadError(LoadFault::damaged, "the file is damaged: " + cause);
}

template <std::unsigned_integral Word>
void append_little_endian(std::string& bytes, Word word) {
  std::array<char, sizeof(Word)> ordered{};
  for (std::size_t i = 0; i < sizeof(Word); ++i) ordered[i] = static_cast<char>(word >> (8 * i));
  bytes.append(ordered.data(), ordered.size());
}

/// The word at the front of `bytes`, which the caller has checked to be long enough.
template <std::unsigned_integral Word>
Word little_endian(std::string_view bytes) {
  Word word = 0;
  for (std::size_t i = 0; i < sizeof(Word); ++i) word |= Word{static_cast<unsigned char>(bytes[i])} << (8 * i);
  return word;
}

/// The CRC-32 of zlib and PNG, four bytes at a step.
inline std::uint32_t crc32(std::string_view bytes) {
  // tables[k][b] is the remainder of byte b followed by k zero bytes.
  static const auto tables = [] {
    std::array<std::array<std::uint32_t, 256>, 4> result{};
    for (std::uint32_t byte = 0; byte < 256; ++byte) {
      std::uint32_t remainder = byte;
      for (auto& table : result) {
        for (int bit = 0; bit < 8; ++bit) remainder = (remainder >> 1U) ^ ((remainder & 1U) * 0xEDB88320U);
        table[byte] = remainder;
      }
    }
    return result;
  }();
  std::uint32_t crc = ~std::uint32_t{0};
  for (; bytes.size() >= 4; bytes.remove_prefix(4)) {
    crc ^= little_endian<std::uint32_t>(bytes);
    crc = tables[3][crc & 0xFFU] ^ tables[2][(crc >> 8U) & 0xFFU] ^ tables[1][(crc >> 16U) & 0xFFU] ^
          tables[0][crc >> 24U];
  }
  for (const char byte : bytes) crc = tables[0][(crc ^ static_cast<unsigned char>(byte)) & 0xFFU] ^ (crc >> 8U);
  return ~crc;
}

/// `payload` as a whole file.
inline std::string frame(std::string_view payload, std::uint32_t version = format_version) {
  std::string bytes(signature);
  append_little_endian(bytes, version);
  append_little_endian<std::uint64_t>(bytes, payload.size());
  append_little_endian(bytes, crc32(bytes));
  bytes.reserve(bytes.size() + payload.size() + sizeof(std::uint32_t));
  bytes += payload;
  append_little_endian(bytes, crc32(payload));
  return bytes;
}

/// Up to `count` bytes. Memory grows with the bytes that arrive, not with the count that a file claims.
inline std::string read_up_to(std::istream& in, std::uint64_t count) {
  if (!in) throw std::ios_base::failure("protovq: cannot load from a stream that has failed or is not open");
  std::string bytes;
  while (bytes.size() < count) {
    const std::size_t have = bytes.size();
    const auto step = static_cast<std::size_t>(std::min<std::uint64_t>(count - have, have + 4096));
    bytes.resize(have + step);
    // Through the buffer, so that a short file gets its own message whatever exceptions the stream has enabled.
    const auto got = static_cast<std::size_t>(in.rdbuf()->sgetn(&bytes[have], static_cast<std::streamsize>(step)));
    bytes.resize(have + got);
    if (got < step) break;
  }
  return bytes;
}

struct Header {
  std::uint32_t version;
  std::uint64_t length;  ///< of the payload
};

inline Header read_header(std::istream& in) {
  constexpr std::size_t version_at = 8;
  constexpr std::size_t length_at = 12;
  constexpr std::size_t checksum_at = 20;
  constexpr std::size_t header_size = 24;
  const std::string bytes = read_up_to(in, header_size);
  const std::string_view header = bytes;
  const bool signed_by_us = signature.starts_with(header.substr(0, signature.size()));
  // The sum is taken with the true signature, which tells a damaged signature from a foreign one.
  const bool sum_holds = header.size() == header_size &&
                         crc32(std::string(signature) + bytes.substr(version_at, checksum_at - version_at)) ==
                             little_endian<std::uint32_t>(header.substr(checksum_at));
  if (!signed_by_us && !sum_holds) throw LoadError(LoadFault::foreign, "the file is not a protovq file");
  if (header.size() < header_size) {
    throw LoadError(LoadFault::truncated, header.empty() ? "the file is empty" : "the file is cut short in its header");
  }
  if (!signed_by_us || !sum_holds) throw_damaged("the checksum of its header does not match");

  const auto version = little_endian<std::uint32_t>(header.substr(version_at));
  if (version == 0) throw_damaged("there is no format version 0");
  if (version > format_version) {
    throw LoadError(LoadFault::newer, "the file has the newer format version " + std::to_string(version) +
                                          "; this release reads up to version " + std::to_string(format_version));
  }
  return {version, little_endian<std::uint64_t>(header.substr(length_at))};
}

struct Payload {
  std::string bytes;
  std::uint32_t version = format_version;
};

/// The checked payload of the next frame. Reads nothing past that frame.
inline Payload unframe(std::istream& in) {
  const auto [version, length] = read_header(in);
  std::string payload = read_up_to(in, length);
  const std::string checksum = read_up_to(in, sizeof(std::uint32_t));
  if (payload.size() < length || checksum.size() < sizeof(std::uint32_t)) {
    throw LoadError(LoadFault::truncated, "the file is cut short: it ends before the " + std::to_string(length) +
                                              " bytes of content and their checksum");
  }
  if (crc32(payload) != little_endian<std::uint32_t>(checksum)) throw_damaged("its checksum does not match");
  return {std::move(payload), version};
}

}  // namespace detail
}  // namespace protovq
