// The whole library, except mpi.hpp.
#pragma once

#include <protovq/learners/lloyd.hpp>
#include <protovq/models/codebook.hpp>
