// What the backends that run an export's graphs have in common.
#pragma once

#include <functional>

#include "runtime/backend.h"

namespace zstgan::runtime {

using Inputs = std::map<std::string, const Tensor*>;

// A loaded network: its inputs by name to its one output. It ignores any that the network does not use.
class Graph {
 public:
  virtual ~Graph() = default;
  virtual Tensor run(const Inputs& inputs) = 0;
};

class GraphBackend : public Backend {
 public:
  // From a graph's name to the graph.
  using Loader = std::function<std::unique_ptr<Graph>(const std::string&)>;

  // Unless the export says that it was checked, each graph is checked as it is loaded.
  GraphBackend(const Folder& folder, Export graphs, Loader load);

  std::string precision() const override { return export_.precision; }
  Batch redraw(const Batch& pictures, std::span<const float> style) override;
  std::vector<float> style_of_picture(const Batch& square) override;
  std::vector<float> style_of_description(std::span<const float> description) override;
  std::vector<float> look(const Batch& pictures) override;
  Batch redraw_subjects(const Squares& squares, std::span<const float> style, float keep) override;
  std::vector<float> style_of_subject(const Squares& square) override;

 protected:
  // Loaded on first use.
  Graph& graph(const std::string& name);

 private:
  Batch paint(const Batch& pictures, std::span<const float> style, Inputs for_content, Inputs for_generator);
  void compare_with_expected(Graph& graph, const std::string& name) const;

  const Folder& folder_;
  Export export_;
  Loader load_;
  std::map<std::string, std::unique_ptr<Graph>> graphs_;
};

// [count, values.size()]
Tensor repeated(std::span<const float> values, std::int64_t count);

}  // namespace zstgan::runtime
