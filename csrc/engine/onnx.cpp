// Field numbers are those of onnx.proto.
#include "engine/onnx.h"

#include <cmath>
#include <cstring>

namespace zstgan::engine {
namespace {

constexpr char kDamaged[] = "the ONNX graph is damaged";
constexpr std::uint64_t kFloat = 1, kInt64 = 7, kDouble = 11, kLeastOpset = 13;
constexpr std::size_t kMostNodes = 2000;  // Loading recurses along them.

// A Protocol Buffers message. Lists of numbers are not packed, as in proto2.
class Message {
 public:
  explicit Message(std::string_view rest) {
    const auto take = [&](std::uint64_t bytes) {
      require(bytes <= rest.size(), kDamaged);
      const std::string_view taken = rest.substr(0, bytes);
      rest.remove_prefix(bytes);
      return taken;
    };
    const auto varint = [&] {
      std::uint64_t value = 0, byte = 128;
      for (int shift = 0; byte >= 128 && shift < 64; shift += 7)
        value |= ((byte = static_cast<std::uint8_t>(take(1)[0])) & 127) << shift;
      return value;
    };
    while (!rest.empty()) {
      const std::uint64_t key = varint(), field = key >> 3, kind = key & 7;
      if (kind == 0) {
        numbers_[field].push_back(static_cast<std::int64_t>(varint()));
      } else {
        parts_[field].push_back(take(kind == 2 ? varint() : kind == 5 ? 4 : 8));
      }
    }
  }

  const Shape& numbers(int field) { return numbers_[field]; }
  std::uint64_t number(int field) { return numbers(field).empty() ? 0 : numbers(field).back(); }
  const std::vector<std::string_view>& parts(int field) { return parts_[field]; }
  std::string_view part(int field) { return parts(field).empty() ? "" : parts(field).back(); }
  std::string text(int field) { return std::string(part(field)); }

 private:
  std::map<std::uint64_t, Shape> numbers_;
  std::map<std::uint64_t, std::vector<std::string_view>> parts_;
};

template <class T>
void append(std::string_view bytes, std::vector<float>& values) {
  values.reserve(values.size() + bytes.size() / sizeof(T));
  for (T value; bytes.size() >= sizeof value; bytes.remove_prefix(sizeof value)) {
    std::memcpy(&value, bytes.data(), sizeof value);
    values.push_back(static_cast<float>(value));
  }
}

std::vector<float> stored_values(Message& tensor) {
  const std::uint64_t type = tensor.number(2);
  if (tensor.part(9).empty() || (type != kFloat && type != kInt64 && type != kDouble))
    throw Unsupported("a tensor that is not raw fp32, fp64 or int64");
  std::vector<float> values;
  (type == kFloat   ? append<float>
   : type == kInt64 ? append<std::int64_t>
                    : append<double>)(tensor.part(9), values);
  return values;
}

void add_constant(OnnxGraph& graph, const std::string& name, Message tensor, const Tensors& weights) {
  if (tensor.number(2) == kInt64) graph.integers.insert(name);
  const Shape& shape = tensor.numbers(1);
  for (const std::string_view entry : tensor.parts(13)) {
    if (Message pair(entry); pair.part(1) == "location") {
      graph.constants[name] = Arrays().of(Weights{weights}.get(pair.text(2), size_of(shape)), shape);
      return;
    }
  }
  graph.constants[name] = Arrays().of(stored_values(tensor), shape);
}

Node read_node(Message& record) {
  const auto &inputs = record.parts(1), &outputs = record.parts(2);
  Node node{record.text(4), {inputs.begin(), inputs.end()}, {outputs.begin(), outputs.end()}};
  for (const std::string_view part : record.parts(5)) {
    Message attribute(part);
    if (!attribute.parts(8).empty()) throw Unsupported("a packed list");
    std::vector<float> values;
    if (Message tensor(attribute.part(5)); tensor.number(2) != 0) values = stored_values(tensor);
    append<float>(attribute.part(2), values);
    for (const int field : {3, 8}) {
      for (const std::int64_t value : attribute.numbers(field)) values.push_back(static_cast<float>(value));
    }
    if (!values.empty()) node.numbers[attribute.text(1)] = values;
    if (!attribute.part(4).empty()) node.words[attribute.text(1)] = attribute.text(4);
  }
  return node;
}

}  // namespace

Shape to_integers(std::span<const float> values) {
  require(std::ssize(values) <= kMostAxes, "a list of sizes or axes is too long");
  Shape integers;
  for (const float value : values)
    integers.push_back(static_cast<std::int64_t>(std::fmax(std::fmin(value, 0x1p30f), -0x1p30f)));
  return integers;
}

float Node::number(const std::string& name, float usual) const {
  return numbers.contains(name) ? numbers.at(name).front() : usual;
}

Shape Node::list(const std::string& name, Shape usual) const {
  return numbers.contains(name) ? to_integers(numbers.at(name)) : usual;
}

OnnxGraph::OnnxGraph(std::string_view content, const Tensors& weights) {
  Message model(content), graph(model.part(7));
  for (const std::string_view part : model.parts(8)) {
    if (Message opset(part); !opset.part(1).empty() || opset.number(2) < kLeastOpset)
      throw Unsupported("its operator set");
  }
  for (const std::string_view part : graph.parts(5))
    add_constant(*this, Message(part).text(8), Message(part), weights);
  for (const std::string_view part : graph.parts(1)) {
    if (Message record(part); record.part(4) == "Constant") {
      add_constant(*this, record.text(2), Message(Message(record.part(5)).part(5)), weights);
    } else {
      nodes.push_back(read_node(record));
      require(!record.parts(1).empty() && !record.parts(1)[0].empty() && !record.parts(2).empty(), kDamaged);
    }
  }
  if (nodes.size() > kMostNodes) throw Unsupported("so many nodes");
  for (const std::string_view port : graph.parts(11)) inputs.push_back(Message(port).text(1));
  output = Message(graph.part(12)).text(1);
  require(!output.empty() && !model.parts(8).empty(), kDamaged);
}

}  // namespace zstgan::engine
