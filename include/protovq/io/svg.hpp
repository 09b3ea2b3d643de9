// Pictures of data and models, as SVG.
#pragma once

#include <protovq/io/svg/groups.hpp>
#include <protovq/io/svg/images.hpp>
#include <protovq/io/svg/map.hpp>
#include <protovq/io/svg/picture.hpp>
#include <protovq/io/svg/plot.hpp>
