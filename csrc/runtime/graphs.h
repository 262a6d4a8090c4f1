// What the backends that run an export's graphs have in common.
#pragma once

#include <functional>
#include <limits>

#include "runtime/backend.h"
#include "runtime/tensor_view.h"

namespace zstgan::runtime {

// A loaded network: its inputs by name to its one output. It ignores any that the network does not use.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual int max_batch() const { return std::numeric_limits<int>::max(); }
  // The output is in the graph's own memory, until the next run.
  virtual TensorView run(const Inputs& inputs) = 0;
};

// Throws unless `graph` gives the output that PyTorch gave for the first of the folder's stored cases.
void compare_with_expected(Graph& graph, const std::string& name, const Folder& folder, const Export& graphs);

class GraphBackend : public Backend {
 public:
  // From a graph's name to the graph.
  using Loader = std::function<std::unique_ptr<Graph>(const std::string&)>;

  // Unless the export says that it was checked, each graph is checked as it is loaded.
  GraphBackend(const Folder& folder, const Settings& settings, Export graphs, Loader load);

  std::string precision() const override { return export_.precision; }
  Batch redraw(const Batch& images, std::span<const float> style) override;
  std::vector<float> style_of_image(const Batch& square) override;
  std::vector<float> style_of_description(std::span<const float> description) override;
  std::vector<float> look(const Batch& images) override;
  Batch redraw_subjects(const Squares& squares, std::span<const float> style, float keep) override;
  std::vector<float> style_of_subject(const Squares& square) override;

 protected:
  // Loaded on first use.
  Graph& graph(const std::string& name);

 private:
  // In as many batches as it takes.
  template <class T>
  std::pair<Shape, std::vector<T>> run(const std::string& name, const Inputs& inputs);
  Tensor floats(const std::string& name, const Inputs& inputs);
  Batch paint(const Batch& images, std::span<const float> style, Inputs inputs);
  Batch paint_in_two_graphs(const Batch& images, const Tensor& styles);
  void check_fit(bool fits) const;

  const Folder& folder_;
  int batch_size_;
  Export export_;
  Loader load_;
  bool has_one_graph_;  // `redraw`. Exports of format 1 lack it, and have no segmenter
  std::map<std::string, std::unique_ptr<Graph>> graphs_;
};

// [count, values.size()]
Tensor repeated(std::span<const float> values, std::int64_t count);

}  // namespace zstgan::runtime
