// Trains ITLVQ on Letter for cortex_m4.sh, and writes it as C at each precision, with the test rows as text.
// Usage: export_letter LETTER_CSV FOLDER SEED
#include <filesystem>
#include <fstream>
#include <iostream>
#include <string>

#include <protovq/evaluation/scores.hpp>
#include <protovq/io/c_export.hpp>
#include <protovq/learners/itlvq.hpp>

#include "../../examples/support/csv.hpp"

int main(int argc, char** argv) {
  namespace vq = protovq;
  if (argc != 4) return 2;
  const auto [train, test] = support::load_letter<float>(argv[1]);
  const std::filesystem::path folder = argv[2];
  const auto model =
      vq::Itlvq<float>({.max_prototypes = 260, .seed = std::stoull(argv[3])}).fit(train.X, train.y).model;
  for (const int bits : {0, 16, 8}) {
    vq::export_c(model, folder / ("letter" + std::to_string(bits) + ".h"), {.name = "letter", .bits = bits});
  }
  std::ofstream rows(folder / "test.txt");
  const std::vector<vq::Label> predicted = model.predict(test.X);
  for (std::size_t i = 0; i < predicted.size(); ++i) {
    rows << test.y[i] << ' ' << predicted[i] << ' ' << test.X.row(static_cast<vq::Index>(i)) << '\n';
  }
  std::cout << "seed " << argv[3] << ": " << model.prototypes().rows() << " prototypes, the library has "
            << 100 * vq::accuracy(test.y, predicted) << "%\n";
}
