#pragma once

namespace protovq {

class Table;

/// The base through which a learner fits a `Table`.
class FitsTables {
 public:
  template <class Learner>
  void fit(this const Learner& learner, const Table& table) = delete;
};

}  // namespace protovq
