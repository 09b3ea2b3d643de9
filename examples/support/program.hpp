// Arguments and errors, the same in every example.
#pragma once

#include <charconv>
#include <cstdint>
#include <cstdio>
#include <exception>
#include <filesystem>
#include <print>
#include <stdexcept>
#include <string>
#include <vector>

namespace support {

/// The command line after the program's name.
class Arguments {
 public:
  /// Throws the usage unless there are from `least` to `most` arguments.
  Arguments(int argc, char** argv, const std::string& usage, int least, int most)
      : words_(argv + 1, argv + argc), usage_("usage: " + usage) {
    if (argc - 1 < least || argc - 1 > most || (argc > 1 && words_[0] == "--help")) throw std::runtime_error(usage_);
  }

  std::size_t size() const { return words_.size(); }
  const std::string& operator[](std::size_t index) const { return words_.at(index); }

  /// The whole number at `index`, or `fallback` if there are fewer arguments.
  template <class Number>
  Number number(std::size_t index, Number fallback) const {
    if (index >= size()) return fallback;
    const std::string& word = words_[index];
    Number value{};
    const auto [end, error] = std::from_chars(word.data(), word.data() + word.size(), value);
    if (error != std::errc() || end != word.data() + word.size()) reject("'" + word + "' is not a valid number");
    return value;
  }

  std::uint64_t seed(std::size_t index) const { return number<std::uint64_t>(index, 0); }

  [[noreturn]] void reject(const std::string& problem) const { throw std::runtime_error(problem + '\n' + usage_); }

 private:
  std::vector<std::string> words_;
  std::string usage_;
};

/// Prints the error and gives the exit status.
inline int fail(const std::exception& error) {
  std::println(stderr, "{}", error.what());
  return 1;
}

/// Saves a picture in the current folder and says so.
template <class Picture>
void save(const Picture& picture, const std::string& name) {
  picture.save(name);
  std::println("wrote {}", std::filesystem::absolute(name).string());
}

}  // namespace support
