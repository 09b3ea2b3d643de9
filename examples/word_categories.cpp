// Words that occur in the same contexts land near each other on a map, and so form categories: verbs, nouns, pronouns.
// After Honkela, Pulkki and Kohonen's map of Grimms' tales.
#include <algorithm>
#include <cmath>
#include <fstream>
#include <map>
#include <print>
#include <ranges>
#include <stdexcept>
#include <string>
#include <tuple>
#include <vector>

#include <protovq/protovq.hpp>

#include "support/program.hpp"

namespace vq = protovq;

constexpr vq::Index code_length = 90;
constexpr float key_weight = 0.2F;  // the word itself counts for less than its context

/// Runs of letters, in lower case. Letters beyond ASCII are kept as they are.
std::vector<std::string> read_words(const std::string& path) {
  std::ifstream file(path);
  if (!file) throw std::runtime_error(path + ": cannot be opened");
  std::vector<std::string> words(1);
  for (char c = 0; file.get(c);) {
    if (c == '\xe2') file.ignore(2);  // UTF-8's dashes and quotation marks
    if (c >= 'A' && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    if ((c >= 'a' && c <= 'z') || (c != '\xe2' && static_cast<unsigned char>(c) >= 0x80)) {
      words.back() += c;
    } else if (!words.back().empty()) {
      words.emplace_back();
    }
  }
  if (words.back().empty()) words.pop_back();
  if (words.size() < 3) throw std::runtime_error(path + ": has fewer than three words");
  return words;
}

struct Word {
  std::string text;
  float count = 0;
  Eigen::RowVectorXf code = Eigen::RowVectorXf(code_length);
  Eigen::RowVectorXf before = Eigen::RowVectorXf::Zero(code_length);  // the sum of its predecessors' codes
  Eigen::RowVectorXf after = Eigen::RowVectorXf::Zero(code_length);
};

/// The commonest words, each with a random code and the codes around it.
std::vector<Word> commonest(const std::vector<std::string>& text, std::size_t most) {
  vq::Random random(0);
  std::map<std::string, std::size_t> places;
  std::vector<Word> words;
  for (const std::string& word : text) {
    if (!places.try_emplace(word, words.size()).second) continue;
    words.push_back({word});
    for (float& value : words.back().code) value = static_cast<float>(random.normal() / std::sqrt(code_length));
  }
  for (std::size_t i = 1; i + 1 < text.size(); ++i) {
    Word& word = words[places[text[i]]];
    ++word.count;
    word.before += words[places[text[i - 1]]].code;
    word.after += words[places[text[i + 1]]].code;
  }
  std::erase_if(words, [](const Word& word) { return word.count == 0; });
  std::ranges::sort(words,
                    [](const Word& a, const Word& b) { return std::tie(b.count, a.text) < std::tie(a.count, b.text); });
  words.resize(std::min(most, words.size()));
  return words;
}

int main(int argc, char** argv) try {
  const support::Arguments arguments(argc, argv, "word_categories TEXT [STEPS]", 1, 2);
  const vq::Index steps = arguments.number(1, 1'000'000);
  if (steps < 10) arguments.reject("STEPS must be at least 10");
  const std::vector<Word> words = commonest(read_words(arguments[0]), 150);
  vq::Matrix<float> X(std::ssize(words), 3 * code_length);
  for (const auto& [i, word] : std::views::enumerate(words)) {
    X.row(i) << word.before.normalized(), key_weight * word.code, word.after.normalized();
  }

  using vq::Schedule;
  const auto topology = vq::Topology::hexagonal(36, 42);
  const vq::Som<float> coarse(
      topology,
      {.steps = steps * 6 / 10, .learning_rate = Schedule::linear(0.1, 0.02), .radius = Schedule::geometric(20, 3)});
  const vq::Som<float> fine(
      topology,
      {.steps = steps * 4 / 10, .learning_rate = Schedule::linear(0.02, 0.005), .radius = Schedule::linear(3, 1.5)});
  const auto rough = coarse.fit(X, {.observer = vq::ProgressBar()}).model;
  const auto map = fine.fit(X, rough, {.observer = vq::ProgressBar()}).model;

  // A word labels the unit whose middle third is nearest to its code.
  const vq::Codebook<float> keys(map.prototypes().middleCols(code_length, code_length));
  vq::svg::MapOptions options{.title = "Word categories",
                              .labels = std::vector<std::string>(std::size_t(map.size())),
                              .cell_width = 24,
                              .font_size = 13};
  for (const auto& [word, unit] : std::views::zip(words, keys.assign(X.middleCols(code_length, code_length)))) {
    std::string& label = options.labels[static_cast<std::size_t>(unit)];
    label += (label.empty() ? "" : "\n") + word.text;
  }
  support::save(vq::svg::u_matrix(map, options), "word_categories.svg");
  std::println("words={} labelled_units={} quantization_error={:g} topographic_error={:g}", words.size(),
               map.size() - std::ranges::count(options.labels, ""), map.quantization_error(X),
               map.topographic_error(X));
  return 0;
} catch (const std::exception& error) {
  return support::fail(error);
}
