// Saves each specimen that has no file yet. A file that exists is a promise to users, and is never rewritten.
// Usage: write_fixtures tests/deploy/fixtures
#include <filesystem>
#include <string>

#include "specimens.hpp"

namespace {

template <class Scalar>
void write_missing(const std::filesystem::path& folder) {
  specimens::for_each<Scalar>([&](const std::string& name, const auto& object) {
    const std::filesystem::path path = folder / specimens::file_name<Scalar>(name);
    if (!std::filesystem::exists(path)) protovq::save(object, path);
  });
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 2) return 2;
  write_missing<float>(argv[1]);
  write_missing<double>(argv[1]);
}
