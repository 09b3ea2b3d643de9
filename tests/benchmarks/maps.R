# The R peers of maps.py. Arguments: a function below, a folder of inputs, and the number of features.
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[2], name)
numbers <- function(name) readBin(path(name), "double", file.size(path(name)) / 8)
rows <- function(name) matrix(numbers(name), ncol = as.integer(arguments[3]), byrow = TRUE)

samples <- rows("samples")
set.seed(numbers("seed"))
grid <- function(topology) kohonen::somgrid(numbers("side"), numbers("side"), topology)
map <- function(topology, mode) {
  settings <- list(
    samples, grid = grid(topology), rlen = numbers("epochs"), radius = numbers("radius"), init = rows("start"),
    mode = mode, keep.data = FALSE
  )
  function() do.call(kohonen::som, settings)$codes[[1]]
}

# Each job reads its inputs and returns the work to time.
jobs <- list(
  online = function() map("hexagonal", "online"),
  batch = function() map("rectangular", "batch"),
  defaults = function() {
    units <- grid("rectangular")
    function() kohonen::som(samples, grid = units, keep.data = FALSE)$codes[[1]]
  },
  lvq1 = function() {
    labels <- factor(numbers("labels"))
    start <- list(x = rows("start"), cl = factor(numbers("start_labels"), levels(labels)))
    function() class::lvq1(samples, labels, start, niter = numbers("steps"), alpha = 0.03)$x
  }
)
work <- jobs[[arguments[1]]]()
began <- Sys.time()
prototypes <- work()
writeBin(c(as.double(Sys.time() - began, units = "secs"), t(prototypes)), path("result"))
