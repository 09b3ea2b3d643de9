// The whole library, except mpi.hpp.
#pragma once

#include <protovq/core/progress_bar.hpp>
#include <protovq/io/c_export.hpp>
#include <protovq/io/save_load.hpp>
#include <protovq/io/svg.hpp>
#include <protovq/learners/batch_som.hpp>
#include <protovq/learners/information_bottleneck.hpp>
#include <protovq/learners/itlvq.hpp>
#include <protovq/learners/kohonen.hpp>
#include <protovq/learners/lloyd.hpp>
#include <protovq/learners/lvq.hpp>
#include <protovq/learners/parts/labelling.hpp>
#include <protovq/learners/siamese.hpp>
#include <protovq/learners/som.hpp>
#include <protovq/models/codebook.hpp>
#include <protovq/models/labelled_codebook.hpp>
#include <protovq/models/map.hpp>
#include <protovq/models/metric_views.hpp>
#include <protovq/models/topology.hpp>
#include <protovq/representations/tangent.hpp>
