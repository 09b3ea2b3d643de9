// The frame, the basic values and the replacement of files. The models are in save_load_test.cpp.
#include <algorithm>
#include <filesystem>
#include <fstream>
#include <locale>
#include <optional>
#include <sstream>
#include <string>

#include <protovq/io/save_load.hpp>

#include "support/allocations.hpp"
#include "support/catch.hpp"
#include "support/process.hpp"

namespace container_test {

namespace vq = protovq;
namespace fs = std::filesystem;
using Book = vq::Codebook<float>;
using vq::LoadFault;

Book book_of(vq::Index prototypes, float value = 1) {
  return Book(vq::Matrix<float>(prototypes, 2).setConstant(value));
}

std::optional<LoadFault> fault_of(const std::string& bytes) {
  std::istringstream in(bytes);
  try {
    static_cast<void>(vq::load<Book>(in));
  } catch (const vq::LoadError& error) {
    return error.fault();
  }
  return std::nullopt;
}

/// A file with sound checksums, whatever it holds.
template <class... Values>
std::string framed(const Values&... values) {
  vq::Writer out;
  out.put(std::string("Codebook<float>"), values...);
  return vq::detail::frame(out.bytes());
}

TEST_CASE("the checksum is the standard CRC-32") {
  CHECK(vq::detail::crc32("") == 0);
  CHECK(vq::detail::crc32("123456789") == 0xCBF43926U);
  CHECK(vq::detail::crc32("The quick brown fox jumps over the lazy dog") == 0x414FA339U);
}

TEST_CASE("a saved codebook has the documented bytes") {
  using std::string_literals::operator""s;
  const std::string payload = "\x0f\0\0\0\0\0\0\0"s + "Codebook<float>" + "\x01\0\0\0\0\0\0\0\x02\0\0\0\0\0\0\0"s +
                              "\0\0\x80\x3f\0\0\x80\x3f"s + std::string(8, '\0');  // and the metric
  const std::string bytes = vq::detail::to_bytes(book_of(1));
  CHECK(bytes.substr(0, 20) == "\x89PVQ\r\n\x1a\n\x03\0\0\0\x37\0\0\0\0\0\0\0"s);
  CHECK(bytes.substr(24, bytes.size() - 28) == payload);
}

TEST_CASE("a file that is cut short anywhere is reported as that") {
  const std::string bytes = vq::detail::to_bytes(book_of(3));
  REQUIRE(!fault_of(bytes));
  for (std::size_t size = 0; size < bytes.size(); ++size) {
    REQUIRE((fault_of(bytes.substr(0, size)) == LoadFault::truncated));
  }
  std::istringstream in(bytes.substr(0, 40));
  in.exceptions(std::ios::failbit | std::ios::eofbit);
  CHECK_THROWS_WITH(vq::load<Book>(in), test::contains("cut short"));
}

TEST_CASE("every flipped bit is reported as damage") {
  const std::string bytes = vq::detail::to_bytes(book_of(3));
  for (std::size_t bit = 0; bit < 8 * bytes.size(); ++bit) {
    std::string flipped = bytes;
    flipped[bit / 8] = static_cast<char>(flipped[bit / 8] ^ (1 << (bit % 8)));
    REQUIRE((fault_of(flipped) == LoadFault::damaged));
  }
}

TEST_CASE("foreign files, newer files and other types each get their own error") {
  CHECK((fault_of("x,y\n") == LoadFault::foreign));
  CHECK((fault_of(std::string(100, '\0')) == LoadFault::foreign));
  CHECK((fault_of(vq::detail::frame("anything", vq::detail::format_version + 1)) == LoadFault::newer));

  std::istringstream in(vq::detail::to_bytes(book_of(1)));
  CHECK_THROWS_WITH(vq::load<vq::Map<float>>(in), test::contains("Codebook<float>, not Map<float>"));
}

TEST_CASE("no size in a file is trusted") {
  constexpr std::uint64_t huge = std::uint64_t{1} << 62U;
  std::string endless = vq::detail::frame("").substr(0, 12);
  vq::detail::append_little_endian(endless, huge);
  vq::detail::append_little_endian(endless, vq::detail::crc32(endless));

  bool refused = true;
  const test::Allocations used = test::allocations_of([&] {
    refused = fault_of(endless + "some bytes") == LoadFault::truncated;
    for (const std::string& bytes : {framed(huge, 4, 1.F), framed(4, huge, 1.F), framed(1 << 20, 1 << 10), framed(1, 0),
                                     framed(-1, -1), framed(0, 0), framed(1, 1, 1.F, 2.F), framed(1, 1, 3e38F)}) {
      refused = refused && fault_of(bytes) == LoadFault::damaged;
    }
  });
  CHECK(refused);
  CHECK(used.largest < 100'000);
}

TEST_CASE("objects follow one another in a stream, whatever its locale") {
  struct Commas : std::numpunct<char> {
    char do_decimal_point() const override { return ','; }
    std::string do_grouping() const override { return "\1"; }
  };
  std::stringstream stream;
  stream.imbue(std::locale(std::locale::classic(), new Commas));
  vq::save(book_of(2000, 0.5F), stream);
  vq::save(book_of(5), stream);
  CHECK(stream.str().starts_with(vq::detail::to_bytes(book_of(2000, 0.5F))));
  CHECK(vq::load<Book>(stream).size() == 2000);
  CHECK(vq::load<Book>(stream).size() == 5);

  stream.setstate(std::ios::badbit);
  CHECK_THROWS_AS(vq::save(book_of(1), stream), std::ios_base::failure);
  CHECK_THROWS_AS(vq::load<Book>(stream), std::ios_base::failure);
}

TEST_CASE("saving to a path replaces the file and leaves nothing else") {
  const test::Folder folder("container_test_replace");
  const fs::path file = folder.path / "book.pvq";
  CHECK_THROWS_AS(vq::load<Book>(file), fs::filesystem_error);
  CHECK_THROWS_AS(vq::load<Book>(folder.path), fs::filesystem_error);
  CHECK_THROWS_AS(vq::save(book_of(1), folder.path / "missing" / "book.pvq"), fs::filesystem_error);

  vq::save(book_of(9), file);
  vq::save(book_of(2), file.string());
  CHECK(vq::load<Book>(file).size() == 2);
  CHECK(vq::saved_type(file) == "Codebook<float>");
  CHECK(folder.files() == 1);

  std::ofstream(file, std::ios::app) << '\n';
  CHECK_THROWS_WITH(vq::load<Book>(file), test::contains("damaged"));
}

}  // namespace container_test
