#include <utility>

#include "mixed.hpp"

std::unique_ptr<mixed::Models> mixed::make_with_avx2() { return make(); }

bool mixed::use_and_destroy_with_avx2(std::unique_ptr<Models> models) { return use_and_destroy(std::move(models)); }
