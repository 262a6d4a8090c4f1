// on_device MODEL: on a GPU, device buffers and the caller's stream give what host buffers give.
#include <cuda_runtime_api.h>

#include <algorithm>
#include <cmath>
#include <iostream>
#include <zstgan/zstgan.hpp>

namespace {

void check(cudaError_t status) {
  if (status != cudaSuccess) throw std::runtime_error(cudaGetErrorString(status));
}

float* allocate(size_t bytes) {
  void* memory = nullptr;
  check(cudaMalloc(&memory, bytes));
  return static_cast<float*>(memory);
}

}  // namespace

int main(int count, char** words) {
  if (count != 2) return 2;
  zstgan::Options options{};
  options.backend = "tensorrt";
  zstgan::Model model(words[1], options);
  const zstgan::Style style = model.style_from_class(model.info().classes[0]);
  const int side = model.info().size;
  const size_t plane = static_cast<size_t>(side) * side, bytes = 3 * plane * sizeof(float);
  const auto planar = [&](size_t packed) { return packed % 3 * plane + packed / 3; };

  std::vector<uint8_t> photo(3 * plane), expected(3 * plane);
  std::vector<float> signal(3 * plane);
  for (size_t index = 0; index < photo.size(); ++index) {
    photo[index] = static_cast<uint8_t>(index * index / 97);
    signal[planar(index)] = photo[index] / 127.5f - 1;
  }
  model.translate(style, {{photo.data(), side, side, 0}}, {{expected.data(), side, side, 0}});

  cudaStream_t stream = nullptr;
  check(cudaStreamCreateWithFlags(&stream, cudaStreamNonBlocking));
  float *image = allocate(bytes), *result = allocate(bytes);
  check(cudaMemcpyAsync(image, signal.data(), bytes, cudaMemcpyHostToDevice, stream));
  model.translate_on_device(style, image, result, 1, side, side, stream);
  check(cudaMemcpyAsync(signal.data(), result, bytes, cudaMemcpyDeviceToHost, stream));
  check(cudaStreamSynchronize(stream));

  size_t wrong = 0;
  for (size_t index = 0; index < photo.size(); ++index) {
    wrong += !(std::abs((signal[planar(index)] + 1) * 127.5f - expected[index]) <= 1);
  }
  std::cout << wrong << " values differ by more than a level\n";
  return wrong > 0;
}
