#pragma once

// One page about a model, for a colleague.

#include <string>

#include "groups.hpp"
#include "html.hpp"
#include "learn.hpp"

namespace table {

/// How the number of clusters was chosen, in a sentence.
std::string choice_text(const Outcome& outcome);

/// The sections on which columns a classifier relies on, and how.
html::Markup column_sections(const Model& model, const Data& data);

/// The class that a page follows where there are two: the rarer.
Label rarest_class(const Data& data);

/// A dot and a name for each class.
html::Markup class_key(const Model& model);

std::string report_page(const std::string& title, const Outcome& outcome, const Groups& groups);

}  // namespace table
