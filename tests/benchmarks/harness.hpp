#pragma once
// Our side of a benchmark suite: takes inputs from harness.py, times the work and hands results back.

#include <array>
#include <chrono>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <stdexcept>
#include <string>
#include <vector>

#include <Eigen/Core>

namespace bench {

template <class Scalar>
using Matrix = Eigen::Matrix<Scalar, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

class Job {
 public:
  Job(int argc, char** argv) {
    if (argc != 3) throw std::invalid_argument("start this program through tests/benchmarks/run");
    name_ = argv[1];
    folder_ = argv[2];
  }

  const std::string& name() const { return name_; }

  /// The input `key`, converted to Scalar. A one-dimensional array is a column.
  template <class Scalar = float>
  Matrix<Scalar> matrix(const std::string& key) const {
    std::ifstream file(folder_ / (key + ".in"), std::ios::binary);
    if (!file) throw std::invalid_argument("no input named " + key);
    Header header{};
    file.read(reinterpret_cast<char*>(header.data()), sizeof header);
    return header[2] == sizeof(float) ? read<float, Scalar>(file, header) : read<double, Scalar>(file, header);
  }

  std::vector<std::int64_t> labels(const std::string& key) const {
    const Matrix<std::int64_t> values = matrix<std::int64_t>(key);
    return {values.data(), values.data() + values.size()};
  }

  template <class Number = int>
  Number number(const std::string& key) const {
    return matrix<Number>(key)(0, 0);
  }

  /// Runs `work` once and returns what it returns. Records its time and, on Linux, its peak of extra memory.
  template <class Work>
  auto time(Work work) const {
    std::ofstream("/proc/self/clear_refs") << 5;  // Resets the peak.
    const double before = megabytes("VmRSS:");
    const auto start = std::chrono::steady_clock::now();
    auto result = work();
    const std::chrono::duration<double> elapsed = std::chrono::steady_clock::now() - start;
    output("megabytes", megabytes("VmHWM:") - before);
    output("seconds", elapsed.count());
    return result;
  }

  template <class Derived>
  void output(const std::string& key, const Eigen::MatrixBase<Derived>& values) const {
    const Matrix<double> copy = values.template cast<double>();
    const Header header{copy.rows(), copy.cols(), sizeof(double)};
    std::ofstream file(folder_ / (key + ".out"), std::ios::binary);
    file.write(reinterpret_cast<const char*>(header.data()), sizeof header);
    file.write(reinterpret_cast<const char*>(copy.data()), copy.size() * header[2]);
  }

  template <class Number>
  void output(const std::string& key, const std::vector<Number>& values) const {
    output(key, Eigen::Map<const Matrix<Number>>(values.data(), std::ssize(values), 1));
  }

  void output(const std::string& key, double value) const { output(key, std::vector{value}); }

 private:
  using Header = std::array<std::int64_t, 3>;  // Rows, columns, bytes per value.

  template <class Stored, class Scalar>
  static Matrix<Scalar> read(std::ifstream& file, const Header& header) {
    Matrix<Stored> values(header[0], header[1]);
    file.read(reinterpret_cast<char*>(values.data()), values.size() * header[2]);
    return values.template cast<Scalar>();
  }

  static double megabytes(const std::string& field) {
    std::ifstream status("/proc/self/status");
    std::string word;
    while (status >> word && word != field) {
    }
    double kilobytes = 0;
    status >> kilobytes;
    return kilobytes * 1024 / 1e6;
  }

  std::string name_;
  std::filesystem::path folder_;
};

}  // namespace bench
