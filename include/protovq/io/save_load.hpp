#pragma once

// Saves models and online learners, and loads them bit for bit. docs/file-format.md describes the bytes.

#include <algorithm>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <type_traits>

#include <protovq/io/format/archive.hpp>
#include <protovq/io/format/container.hpp>
#include <protovq/io/format/embedding_codecs.hpp>
#include <protovq/io/format/itlvq_codecs.hpp>
#include <protovq/io/format/model_codecs.hpp>
#include <protovq/io/format/stream_codecs.hpp>
#include <protovq/io/format/table_codecs.hpp>
#include <protovq/io/output.hpp>

namespace protovq {

/// What `save` and `load` take: a model, a representation, a stream, or any type whose `Codec` has a name.
template <class T>
concept Savable = Storable<T> && requires {
  { Codec<T>::name() } -> std::convertible_to<std::string>;
};

namespace detail {

template <Savable T>
std::string to_bytes(const T& object) {
  Writer out;
  out.put(std::string(Codec<T>::name()), object);
  return frame(out.bytes());
}

inline std::string read_type_name(Reader& in) {
  auto name = in.get<std::string>();
  const bool printable = std::ranges::all_of(name, [](char letter) { return letter >= ' ' && letter <= '~'; });
  if (name.size() > 255 || !printable) throw_damaged("the name of its type is not text");
  return name;
}

template <Savable T>
T from_payload(const Payload& payload) {
  Reader in(payload.bytes, payload.version);
  const std::string wanted = Codec<T>::name();
  if (const std::string found = read_type_name(in); found != wanted) {
    throw LoadError(LoadFault::other_type, "the file holds another type: " + found + ", not " + wanted);
  }
  try {
    T object = in.get<T>();
    if (!in.at_end()) throw_damaged("its content goes on after the object");
    return object;
  } catch (const std::invalid_argument& error) {  // from the checks of a constructor
    throw_damaged(std::string("it holds no valid ") + wanted + " (" + error.what() + ")");
  }
}

inline Payload read_payload(const std::filesystem::path& path) {
  const bool is_folder = std::filesystem::is_directory(path);
  std::ifstream in(path, std::ios::binary);
  if (!in || is_folder) {
    const std::error_code code(is_folder ? EISDIR : errno, std::generic_category());
    throw std::filesystem::filesystem_error("protovq: cannot read", path, code);
  }
  Payload payload = unframe(in);
  if (in.peek() != std::ifstream::traits_type::eof()) throw_damaged("it goes on after its checksum");
  return payload;
}

}  // namespace detail

/// Writes `object` to a binary stream. Throws std::ios_base::failure if the stream does not take it.
template <Savable T>
void save(const T& object, std::ostream& out) {
  detail::write_stream(out, detail::to_bytes(object));
}

/// Replaces the file at `path` atomically. After a std::filesystem::filesystem_error the earlier file is intact.
template <Savable T>
void save(const T& object, const std::filesystem::path& path) {
  detail::replace_file(path, detail::to_bytes(object));
}

/// Reads one object from a binary stream, and leaves the stream just behind it. Throws `LoadError`.
template <class T>
  requires Savable<std::remove_cvref_t<T>>
[[nodiscard]] std::remove_cvref_t<T> load(std::istream& in) {
  return detail::from_payload<std::remove_cvref_t<T>>(detail::unframe(in));
}

/// Reads the file at `path`. Throws `LoadError`, or std::filesystem::filesystem_error if it cannot be opened.
template <class T>
  requires Savable<std::remove_cvref_t<T>>
[[nodiscard]] std::remove_cvref_t<T> load(const std::filesystem::path& path) {
  return detail::from_payload<std::remove_cvref_t<T>>(detail::read_payload(path));
}

/// The name of the type that a file holds, such as "Codebook<float>".
[[nodiscard]] inline std::string saved_type(const std::filesystem::path& path) {
  const detail::Payload payload = detail::read_payload(path);
  Reader in(payload.bytes, payload.version);
  return detail::read_type_name(in);
}

}  // namespace protovq
