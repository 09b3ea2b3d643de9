// The whole library, except mpi.hpp.
#pragma once
namespace protovq {}
