// What runs a model's graphs, and the order in which `auto` tries the backends.
//
// docs/deployment.md lists the graphs: `redraw`, `finder` (the segmenter), `visual_encoder` and
// `attribute_encoder`. Every input has one row for each image.
#pragma once

#include <limits>
#include <memory>

#include "runtime/tensor.h"

namespace zstgan::runtime {

// A loaded network: its inputs by name to its one output. It ignores any that the network does not use.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual int max_batch() const { return std::numeric_limits<int>::max(); }
  // The output is in the graph's own memory, until the next run.
  virtual TensorView run(const Inputs& inputs) = 0;
};

// One thread calls it at a time.
class Backend {
 public:
  virtual ~Backend() = default;
  virtual int max_batch(const std::string& /*graph*/) { return std::numeric_limits<int>::max(); }
  // The output is valid until the next run.
  virtual TensorView run(const std::string& graph, const Inputs& inputs) = 0;

  std::string name;
  std::string device;  // "cpu" or "cuda:N"
};

// The pairs of backend and device to try for a request, fastest first. Either may be "auto". libzstgan has no
// "torch" backend.
std::vector<std::pair<std::string, std::string>> backends_to_try(const std::string& backend,
                                                                 const std::string& device);

}  // namespace zstgan::runtime
