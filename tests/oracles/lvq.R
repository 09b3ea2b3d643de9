# Writes lvq.hpp, the results of R's class package:  Rscript tests/oracles/lvq.R > tests/oracles/lvq.hpp
set.seed(1)
count <- 60
steps <- 400
labels <- factor(rep(1:3, length.out = count))
samples <- round(matrix(rnorm(3 * count), count) + diag(3)[labels, ], 3)
start <- list(x = samples[1:9, ] + 0.125, cl = labels[1:9])

# The only random draw of these functions is the order of the samples, so the same seed recovers it.
seeded <- function(value) {
  set.seed(2)
  value
}
define <- function(type, name, values) {
  text <- paste(sprintf("%.15g", values), collapse = ", ")
  cat(sprintf("inline constexpr %s %s[] = {", type, name), strwrap(text, 120, 4, 4), "};", sep = "\n")
}

cat(sprintf("#pragma once\n// Written by lvq.R with class %s.\n", packageVersion("class")))
cat("// clang-format off\nnamespace oracles::lvq {\n")
define("double", "samples", t(samples))
define("int", "labels", as.integer(labels))
define("double", "start", t(start$x))
define("int", "order", seeded(sample(count, steps, TRUE)) - 1)
define("double", "lvq1", t(seeded(class::lvq1(samples, labels, start, steps, alpha = 0.1))$x))
define("double", "olvq1", t(seeded(class::olvq1(samples, labels, start, steps, alpha = 0.3))$x))
define("double", "lvq2_1", t(seeded(class::lvq2(samples, labels, start, steps, alpha = 0.1, win = 0.3))$x))
define("double", "lvq3", t(seeded(class::lvq3(samples, labels, start, steps, alpha = 0.1, win = 0.3, epsilon = 0.2))$x))
cat("}  // namespace oracles::lvq\n")
