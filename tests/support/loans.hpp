#pragma once

#include <string>
#include <vector>

#include <protovq/core/random.hpp>
#include <protovq/features/table.hpp>

namespace test {

/// A loan is "bad" if its income is low, if its income is missing, or if its home is "boat". The other columns are
/// noise.
inline protovq::Table loans(int rows, std::uint64_t seed) {
  protovq::Random random(seed);
  std::vector<double> income;
  std::vector<double> age;
  std::vector<std::string> home;
  std::vector<std::string> branch;
  std::vector<std::string> status;
  const std::vector<std::string> homes{"owner", "owner", "rent", "rent", "boat", ""};
  for (int row = 0; row < rows; ++row) {
    const bool hidden = random.below(10) == 0;
    const double amount = 3000 + 1000 * random.normal();
    income.push_back(hidden ? protovq::missing : amount);
    age.push_back(static_cast<double>(20 + random.below(50)));
    home.push_back(homes[static_cast<std::size_t>(random.below(6))]);
    branch.push_back("branch " + std::to_string(random.below(4)));
    status.emplace_back(hidden || amount < 2200 || home.back() == "boat" ? "bad" : "good");
  }
  return {{"income", income}, {"age", age}, {"home", home}, {"branch", branch}, {"status", status}};
}

}  // namespace test
