// What a cpp block of the manual may use without declaring it.
#pragma once

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdint>
#include <cstdio>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <span>
#include <string>
#include <vector>

#include <Eigen/Core>

#include <protovq/protovq.hpp>

namespace vq = protovq;

extern Eigen::MatrixXf X;
extern Eigen::MatrixXf X_test;
extern std::vector<int> y;
extern std::vector<int> y_test;
