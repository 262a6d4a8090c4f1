#include "engine/arrays.h"

#include <algorithm>

#include "ops/cpu/parallel.h"
#include "ops/cpu/simd/table.h"

namespace zstgan::engine {
namespace {

using std::int64_t;

// With fewer, padding would be most of a map.
constexpr int64_t kLeastMapChannels = 8;

// One loop over N arrays, of which the last is written.
template <std::size_t N>
struct Loop {
  int64_t count = 1;
  std::array<int64_t, N> steps{};
};

// The fewest loops that visit arrays of one shape, the innermost first. There are at least two.
template <std::size_t N>
std::vector<Loop<N>> loops_over(const Shape& shape, const std::array<const Array*, N>& arrays) {
  std::vector<Loop<N>> loops, merged;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (shape[axis] == 1) continue;
    loops.push_back({shape[axis]});
    for (std::size_t n = 0; n < N; ++n) loops.back().steps[n] = arrays[n]->strides[axis];
  }
  std::ranges::sort(loops, {}, [](const Loop<N>& loop) { return loop.steps.back(); });
  for (const Loop<N>& loop : loops) {
    const auto goes_on = [&](int64_t inner, int64_t outer) { return inner * merged.back().count == outer; };
    if (!merged.empty() && std::ranges::equal(merged.back().steps, loop.steps, goes_on)) {
      merged.back().count *= loop.count;
    } else {
      merged.push_back(loop);
    }
  }
  merged.resize(std::max<std::size_t>(merged.size(), 2));
  return merged;
}

// Calls body(each array's first float) for every turn of the loops from `inner` on.
template <std::size_t N, class Body>
void for_each_turn(std::span<const Loop<N>> loops, std::size_t inner, std::array<float*, N> values,
                   Body body) {
  if (loops.size() == inner) return body(values);
  for (int64_t turn = 0; turn < loops.back().count; ++turn) {
    for_each_turn<N>(loops.first(loops.size() - 1), inner, values, body);
    for (std::size_t n = 0; n < N; ++n) values[n] += loops.back().steps[n];
  }
}

// The same, with one loop shared out: the outermost of any length, so that threads keep a map's rows. The
// body is given its loops too.
template <std::size_t N, class Body>
void share_turns(const std::vector<Loop<N>>& loops, std::size_t inner, std::array<float*, N> values,
                 int threads, Body body) {
  std::size_t shared = loops.size() - 1;
  while (shared > 0 && loops[shared].count < 4 * threads) --shared;
  const int64_t count = loops[shared].count, even = cpu::divide_up(count, threads);
  const int64_t part = shared > 0 ? even : cpu::padded(even);
  std::vector parts(cpu::divide_up(count, part), loops);
  cpu::parallel_for(std::ssize(parts), threads, [&](int64_t index) {
    parts[index][shared].count = std::min(part, count - index * part);
    std::array<float*, N> own = values;
    for (std::size_t n = 0; n < N; ++n) own[n] += index * part * loops[shared].steps[n];
    for_each_turn<N>(parts[index], inner, own, [&](const auto& at) { body(parts[index], at); });
  });
}

Shape dense_strides(const Shape& shape) {
  Shape strides;
  for (int64_t stride = size_of(shape); const int64_t extent : shape) strides.push_back(stride /= extent);
  return strides;
}

Layout layout_for(const Shape& shape, bool from_map) {
  return from_map && shape[1] >= kLeastMapChannels ? Layout::kMap : Layout::kDense;
}

}  // namespace

int64_t size_of(const Shape& shape) {
  require(std::ssize(shape) <= kMostAxes, "an array has too many axes");
  int64_t count = 1;
  for (const int64_t extent : shape) {
    require(0 < extent && extent <= kMostFloats / count, "an array is empty or too large");
    count *= extent;
  }
  return count;
}

std::size_t Array::axis(int64_t given) const {
  require(-std::ssize(shape) <= given && given < std::ssize(shape), "an array has too few axes");
  return given < 0 ? given + shape.size() : given;
}

Array Array::sliced(std::size_t axis, int64_t first, int64_t count, int64_t step) const {
  require(first >= 0 && count > 0 && step > 0 && first + (count - 1) * step < shape[axis],
          "a slice is empty");
  Array part{owner, values + first * strides[axis], shape, strides};
  part.shape[axis] = count;
  if (count > 1) part.strides[axis] *= step;
  return part;
}

Array Array::permuted(const Shape& axes) const {
  Array turned{owner, values};
  for (const int64_t given : axes) {
    require(std::ranges::count(axes, axis(given), [&](int64_t each) { return axis(each); }) == 1,
            "an axis is named twice");
    turned.shape.push_back(shape[axis(given)]);
    turned.strides.push_back(strides[axis(given)]);
  }
  return turned;
}

Array Array::expanded(const Shape& larger) const {
  Array wide{owner, values, shape, strides};
  while (wide.shape.size() < larger.size()) {
    wide.shape.insert(wide.shape.begin(), 1);
    wide.strides.insert(wide.strides.begin(), 0);
  }
  for (std::size_t given = 0, own = wide.shape.size() - larger.size(); given < larger.size();
       ++given, ++own) {
    if (larger[given] == 1 || larger[given] == wide.shape[own]) continue;
    require(wide.shape[own] == 1, "two shapes do not broadcast");
    wide.shape[own] = larger[given];
    wide.strides[own] = 0;
  }
  size_of(wide.shape);
  return wide;
}

Array Arrays::empty(const Shape& shape, Layout layout) {
  Array made{nullptr, nullptr, shape, dense_strides(shape), layout != Layout::kDense};
  int64_t floats = made.size();
  if (made.is_map) {
    require(shape.size() == 4 && shape[0] == 1, "a convolution takes one image");
    made.strides = {0, 1, shape[3] * cpu::padded(shape[1]), cpu::padded(shape[1])};
    floats = shape[2] * made.strides[2];
  }
  // The smallest free buffer that is large enough, or else the largest.
  const auto misfit = [&](const std::shared_ptr<cpu::Buffer>& buffer) {
    return std::tuple(buffer.use_count(), buffer->capacity() < floats, std::abs(buffer->capacity() - floats));
  };
  const auto best = std::ranges::min_element(pool_, {}, misfit);
  made.owner = best != pool_.end() && best->use_count() == 1 ? *best : pool_.emplace_back(new cpu::Buffer);
  made.values = made.owner->reserve(floats);
  if (layout == Layout::kMap && shape[1] % cpu::kChannelBlock != 0) {
    for (int64_t end = made.strides[3]; end <= floats; end += made.strides[3])
      __builtin_memset(made.values + end - cpu::kChannelBlock, 0, sizeof(float) * cpu::kChannelBlock);
  }
  return made;
}

Array Arrays::of(std::span<const float> values, const Shape& shape) {
  require(size_of(shape) == std::ssize(values), "a tensor does not have its stated shape");
  const Array made = empty(shape);
  std::ranges::copy(values, made.values);
  return made;
}

void Arrays::copy(const Array& source, const Array& target) {
  require(source.shape == target.shape, "two shapes differ");
  combine(cpu::Operation::kFirst, source, source, target);
}

Array Arrays::dense(const Array& x) {
  const Array plain{x.owner, x.values, x.shape, dense_strides(x.shape)};
  const auto is_same = [](const Loop<2>& loop) { return loop.steps[0] == loop.steps[1]; };
  if (std::ranges::all_of(loops_over<2>(x.shape, {&x, &plain}), is_same)) return plain;
  const Array made = empty(x.shape);
  copy(x, made);
  return made;
}

Array Arrays::as_map(const Array& x) {
  if (x.is_map) return x;
  const Array made = empty(x.shape, Layout::kMap);
  copy(x, made);
  return made;
}

std::vector<float> Arrays::values_of(const Array& x) {
  const Array plain = dense(x);
  return {plain.values, plain.values + x.size()};
}

Array Arrays::reshaped(const Array& x, const Shape& shape) {
  require(size_of(shape) == x.size(), "a new shape has another size");
  const Array order{{}, {}, x.shape, dense_strides(x.shape)};
  Array result{x.owner, x.values, shape, Shape(shape.size(), 1)};
  std::vector loops = loops_over<2>(x.shape, {&x, &order});
  auto loop = loops.begin();
  for (std::size_t axis = shape.size(); axis-- > 0;) {
    if (shape[axis] == 1) continue;
    if (loop->count == 1) ++loop;
    if (loop->count % shape[axis] != 0) return reshaped(dense(x), shape);
    result.strides[axis] = loop->steps[0];
    loop->steps[0] *= shape[axis];
    loop->count /= shape[axis];
  }
  return result;
}

void Arrays::combine(cpu::Operation operation, const Array& a, const Array& b, const Array& y) const {
  std::vector loops = loops_over<3>(y.shape, {&a, &b, &y});
  // Where vectors cannot be used, the longer loop is the better inner one.
  if (std::ranges::max(loops[0].steps) > 1 && loops[0].count < kLeastMapChannels)
    std::swap(loops[0], loops[1]);
  const auto body = [&](const std::vector<Loop<3>>& own, const std::array<float*, 3>& at) {
    const auto rows = [&](int n) { return cpu::Strided{at[n], own[1].steps[n], own[0].steps[n]}; };
    cpu::inference_kernels().combine(operation, own[1].count, own[0].count, rows(0), rows(1), rows(2));
  };
  share_turns<3>(loops, 2, {a.values, b.values, y.values}, cpu::useful_threads(threads, y.size()), body);
}

Array Arrays::combine(cpu::Operation operation, const Array& a, const Array& b) {
  const Array left = a.expanded(b.shape), right = b.expanded(left.shape);
  const auto lends_layout = [&](const Array& x) { return x.is_map && x.shape == left.shape; };
  const Array y = empty(left.shape, layout_for(left.shape, lends_layout(a) || lends_layout(b)));
  combine(operation, left, right, y);
  return y;
}

Array Arrays::slide(const Array& x, std::size_t axis, const Sliding& windows) {
  Shape shape = x.shape;
  shape[axis] = std::ssize(windows.firsts);
  const Array y = empty(shape, layout_for(shape, x.is_map));
  const cpu::Windows given{shape[axis], std::ssize(windows.weights) / shape[axis], windows.firsts.data(),
                           windows.weights.data(), windows.takes_maximum};
  shape[axis] = 1;
  const auto body = [&](const std::vector<Loop<2>>& own, const std::array<float*, 2>& at) {
    cpu::inference_kernels().slide(given, own[0].count, {at[0], x.strides[axis], own[0].steps[0]},
                                   {at[1], y.strides[axis], own[0].steps[1]});
  };
  share_turns<2>(loops_over<2>(shape, {&x, &y}), 1, {x.values, y.values},
                 cpu::useful_threads(threads, std::max(x.size(), y.size())), body);
  return y;
}

Array Arrays::multiply(const Array& a, const Array& b) {
  const Array left = a.permuted({-2, -1}), right = b.permuted({-2, -1});
  const int64_t rows = left.shape[0], depth = left.shape[1], columns = right.shape[1];
  require(left.size() == a.size() && right.size() == b.size() && right.shape[0] == depth,
          "two matrices cannot be multiplied");
  const auto product = [&](const Array& first, const Array& second) {
    const int64_t height = first.shape[0], width = second.shape[1];
    const Array plain = dense(first), packed = empty({depth, cpu::padded(width)}),
                c = empty({height, cpu::padded(width)});
    cpu::pack_matrix(depth, width, second.values, second.strides[0], second.strides[1], packed.values);
    cpu::inference_kernels().multiply(
        cpu::product_of(height, depth, width, plain.values, depth, packed.values, c.values, c.shape[1]));
    return c.sliced(1, 0, width);
  };
  // A large matrix that lies column by column is read in place, as the left factor of the transpose.
  const Array c = right.strides[0] == 1 && columns > rows
                      ? product(right.permuted({1, 0}), left.permuted({1, 0})).permuted({1, 0})
                      : product(left, right);
  return c.expanded(Shape(std::max(a.shape.size(), b.shape.size()), 1));
}

}  // namespace zstgan::engine
