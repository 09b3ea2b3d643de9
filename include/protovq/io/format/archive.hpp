#pragma once

// Values as bytes and back. Every count is checked against the bytes that are left before anything is allocated.

#include <bit>
#include <concepts>
#include <cstdint>
#include <limits>
#include <optional>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>
#include <vector>

#include <protovq/core/types.hpp>
#include <protovq/io/format/container.hpp>

namespace protovq {

/// How a type is stored. Specialise it to save a representation of your own, or a model together with your own data:
///
///     static void write(Writer& out, const T& value);
///     static T read(Reader& in);
///     static std::string name();  // only for what `save` takes directly, and for representations
template <class T>
struct Codec;

class Writer;
class Reader;

/// A type that can be part of a saved object.
template <class T>
concept Storable = requires(Writer& out, Reader& in, const T& value) {
  Codec<T>::write(out, value);
  { Codec<T>::read(in) } -> std::same_as<T>;
};

/// Collects the bytes of a saved object.
class Writer {
 public:
  /// Appends the values in order.
  template <Storable... T>
  void put(const T&... values) {
    (Codec<T>::write(*this, values), ...);
  }

  std::string& bytes() { return bytes_; }

 private:
  std::string bytes_;
};

/// Takes values from the bytes of a saved object. Throws `LoadError` where they do not fit.
class Reader {
 public:
  explicit Reader(std::string_view bytes, std::uint32_t version = detail::format_version)
      : rest_(bytes), version_(version) {}

  /// The version of the format that the bytes were written in.
  std::uint32_t version() const { return version_; }

  /// The next value. Mind that function arguments are evaluated in no fixed order, but those in braces are.
  template <Storable T>
  T get() {
    return Codec<T>::read(*this);
  }

  /// Reads the next values into `values`, in order.
  template <Storable... T>
  void fill(T&... values) {
    ((values = get<T>()), ...);
  }

  /// The next value, a count of items that take at least `item_bytes` each.
  std::size_t count(std::size_t item_bytes = 1) {
    const auto claimed = detail::little_endian<std::uint64_t>(take(sizeof(std::uint64_t)));
    if (claimed > rest_.size() / item_bytes) detail::throw_damaged("a count is larger than the content");
    return static_cast<std::size_t>(claimed);
  }

  /// The next `size` bytes.
  std::string_view take(std::size_t size) {
    if (size > rest_.size()) detail::throw_damaged("its content ends too early");
    return std::exchange(rest_, rest_.substr(size)).substr(0, size);
  }

  bool at_end() const { return rest_.empty(); }

 private:
  std::string_view rest_;
  std::uint32_t version_;
};

/// Integers and truth values of any width take 64 bits, so that a file does not depend on the platform's types.
template <std::integral T>
struct Codec<T> {
  static void write(Writer& out, T value) {
    detail::append_little_endian(out.bytes(), static_cast<std::uint64_t>(value));
  }

  static T read(Reader& in) {
    const auto word = detail::little_endian<std::uint64_t>(in.take(sizeof(std::uint64_t)));
    const auto value = static_cast<T>(word);
    if (static_cast<std::uint64_t>(value) != word) detail::throw_damaged("an integer is out of range");
    return value;
  }
};

template <Real T>
struct Codec<T> {
  static_assert(std::numeric_limits<T>::is_iec559);
  using Word = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;

  static std::string name() { return sizeof(T) == 4 ? "float" : "double"; }
  static void write(Writer& out, T value) { detail::append_little_endian(out.bytes(), std::bit_cast<Word>(value)); }
  static T read(Reader& in) { return std::bit_cast<T>(detail::little_endian<Word>(in.take(sizeof(T)))); }
};

template <>
struct Codec<std::string> {
  static void write(Writer& out, const std::string& text) {
    out.put(text.size());
    out.bytes() += text;
  }

  static std::string read(Reader& in) { return std::string(in.take(in.count())); }
};

template <Storable T>
struct Codec<std::vector<T>> {
  static void write(Writer& out, const std::vector<T>& items) {
    out.put(items.size());
    for (const T& item : items) out.put(item);
  }

  static std::vector<T> read(Reader& in) {
    std::vector<T> items;  // not reserved: an item may take more memory than bytes
    for (std::size_t left = in.count(); left > 0; --left) items.push_back(in.get<T>());
    return items;
  }
};

template <Storable T>
struct Codec<std::optional<T>> {
  static void write(Writer& out, const std::optional<T>& value) {
    out.put(value.has_value());
    if (value) out.put(*value);
  }

  static std::optional<T> read(Reader& in) { return in.get<bool>() ? std::optional(in.get<T>()) : std::nullopt; }
};

template <Real Scalar>
struct Codec<Matrix<Scalar>> {
  static void write(Writer& out, const Matrix<Scalar>& matrix) {
    out.put(matrix.cols() == 0 ? 0 : matrix.rows(), matrix.cols());
    for (Index i = 0; i < matrix.size(); ++i) out.put(matrix.data()[i]);
  }

  static Matrix<Scalar> read(Reader& in) {
    const std::size_t rows = in.count(sizeof(Scalar));
    const std::size_t cols = rows == 0 ? in.get<std::uint32_t>() : in.count(sizeof(Scalar) * rows);
    if (rows > 0 && cols == 0) detail::throw_damaged("a matrix has rows but no columns");
    Matrix<Scalar> matrix(static_cast<Index>(rows), static_cast<Index>(cols));
    for (Index i = 0; i < matrix.size(); ++i) matrix.data()[i] = in.get<Scalar>();
    return matrix;
  }
};

template <Real Scalar>
struct Codec<Vector<Scalar>> {
  static void write(Writer& out, const Vector<Scalar>& vector) {
    out.put(vector.size());
    for (Index i = 0; i < vector.size(); ++i) out.put(vector[i]);
  }

  static Vector<Scalar> read(Reader& in) {
    Vector<Scalar> vector(static_cast<Index>(in.count(sizeof(Scalar))));
    for (Index i = 0; i < vector.size(); ++i) vector[i] = in.get<Scalar>();
    return vector;
  }
};

namespace detail {

/// The name of a template's instance, such as "Codebook<float>".
template <class First, class... Rest>
std::string name_with(const std::string& name) {
  return ((name + '<' + Codec<First>::name()) + ... + (", " + Codec<Rest>::name())) + '>';
}

/// The codec of an enumeration whose values run from 0 to `Last`.
template <auto Last>
struct EnumCodec {
  using Enum = decltype(Last);

  static void write(Writer& out, Enum value) { out.put(static_cast<std::uint64_t>(value)); }

  static Enum read(Reader& in) {
    const auto value = in.get<std::uint64_t>();
    if (value > static_cast<std::uint64_t>(Last)) throw_damaged("a choice is out of range");
    return static_cast<Enum>(value);
  }
};

/// The codec of an aggregate, stored as the given members in order.
template <class T, auto... Members>
struct MemberCodec {
  static void write(Writer& out, const T& value) { out.put(value.*Members...); }

  static T read(Reader& in) {
    T value{};
    in.fill(value.*Members...);
    return value;
  }
};

}  // namespace detail
}  // namespace protovq
