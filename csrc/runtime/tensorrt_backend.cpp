// TensorRT 10 and 11: a folder's engines if they suit this GPU, or else ones built from its ONNX graphs.
#include <algorithm>
#include <set>

#include "runtime/gpu.h"
#include "runtime/graphs.h"
#include "runtime/tensorrt_plans.h"

namespace zstgan::runtime {
namespace {

namespace trt = nvinfer1;

// An engine sets memory aside for its largest input, so larger pictures get smaller batches.
constexpr int kBatchPixels = 8 * 512 * 512;

class Engine final : public Graph {
 public:
  Engine(const std::string& plan, int gpu, const EngineRecord& limits) : gpu_(gpu), limits_(limits) {
    const OnGpu on_gpu(gpu_);
    runtime_.reset(trt::createInferRuntime(tensorrt_logger()));
    if (runtime_) engine_.reset(runtime_->deserializeCudaEngine(plan.data(), plan.size()));
    if (engine_) context_.reset(engine_->createExecutionContext());
    if (!context_) fail(ZSTGAN_UNAVAILABLE, "TensorRT cannot load the engine:", take_tensorrt_errors());
    for (int index = 0; index < engine_->getNbIOTensors(); ++index)
      ports_.insert(engine_->getIOTensorName(index));
    stream_ = make_stream();
    done_ = make_event();
  }

  // The context and the buffers are busy until the last queued run has finished.
  cudaError_t wait() { return cudaEventSynchronize(done_.get()); }

  void bind(const std::string& name, const Shape& shape, const float* on_device) {
    if (!ports_.contains(name)) return;
    if (shape.size() == 4 && std::max(shape[2], shape[3]) > limits_.max_size) {
      const std::int64_t side = std::max(shape[2], shape[3]);
      fail(ZSTGAN_BAD_ARGUMENT, "The networks would run at a side of ", side, ", and the engines take up to ",
           limits_.max_size, ". Open the model with a max_size of ", side, ".");
    }
    trt::Dims dims{};
    dims.nbDims = static_cast<int>(std::min<std::size_t>(shape.size(), trt::Dims::MAX_DIMS));
    std::copy_n(shape.begin(), dims.nbDims, dims.d);
    if (!context_->setInputShape(name.c_str(), dims) ||
        !context_->setInputTensorAddress(name.c_str(), on_device)) {
      fail(ZSTGAN_FAILED, "The engine does not take this ", name, ":", take_tensorrt_errors());
    }
  }

  void upload(const std::string& name, const Shape& shape, const float* on_host, cudaStream_t stream) {
    bind(name, shape, inputs_[name].upload(on_host, element_count(shape), stream));
  }

  Shape output_shape() const {
    const trt::Dims dims = context_->getTensorShape("output");
    return {dims.d, dims.d + std::max(dims.nbDims, 0)};
  }

  // Returns where the output will be: in `output`, or if that is null, in a buffer of the engine's.
  const float* enqueue(float* output, cudaStream_t stream) {
    if (!output) output = output_.reserve(element_count(output_shape()));
    if (!context_->setTensorAddress("output", output) || !context_->enqueueV3(stream)) {
      fail(ZSTGAN_FAILED, "TensorRT could not run the engine:", take_tensorrt_errors());
    }
    check(cudaEventRecord(done_.get(), stream));
    return output;
  }

  Tensor run(const Inputs& inputs) override {
    const OnGpu on_gpu(gpu_);
    check(wait());
    Tensor result;
    const std::int64_t count = inputs.begin()->second->shape.at(0);
    for (std::int64_t start = 0; start < count; start += limits_.max_batch) {
      for (const auto& [name, tensor] : inputs) {
        Shape part = tensor->shape;
        part.at(0) = std::min<std::int64_t>(count - start, limits_.max_batch);
        upload(name, part, tensor->values.data() + tensor->values.size() / count * start, stream_.get());
      }
      const float* output = enqueue(nullptr, stream_.get());
      result.shape = output_shape();
      const std::size_t filled = result.values.size(), size = element_count(result.shape);
      result.values.resize(filled + size);
      check(cudaMemcpyAsync(result.values.data() + filled, output, size * sizeof(float),
                            cudaMemcpyDeviceToHost, stream_.get()));
      check(cudaStreamSynchronize(stream_.get()));
    }
    result.shape.at(0) = count;
    return result;
  }

 private:
  int gpu_;
  EngineRecord limits_;
  std::unique_ptr<trt::IRuntime> runtime_;
  std::unique_ptr<trt::ICudaEngine> engine_;
  std::unique_ptr<trt::IExecutionContext> context_;
  std::set<std::string> ports_;
  Stream stream_;
  Event done_;
  std::map<std::string, DeviceFloats> inputs_;
  DeviceFloats output_;
};

class TensorRtBackend final : public GraphBackend {
 public:
  // `plan` gives a graph's plan by the graph's name.
  template <class Plan>
  TensorRtBackend(const Folder& folder, const Export& engines, int gpu, Plan plan)
      : GraphBackend(folder, engines,
                     [=](const std::string& name) {
                       const OnGpu on_gpu(gpu);
                       return std::make_unique<Engine>(plan(name), gpu, *engines.engine);
                     }),
        gpu_(gpu),
        max_batch_(engines.engine->max_batch),
        content_encoder_(static_cast<Engine&>(graph("content_encoder"))),
        generator_(static_cast<Engine&>(graph("generator"))) {}

  ~TensorRtBackend() override { generator_.wait(); }

  Batch redraw(const Batch& pictures, std::span<const float> style) override {
    check(generator_.wait());  // It may still be reading the content encoder's buffer.
    return GraphBackend::redraw(pictures, style);
  }

  void redraw_on_device(const DeviceBatch& batch, std::span<const float> style) override {
    if (batch.count > max_batch_) {
      fail(ZSTGAN_BAD_ARGUMENT, "The engines take batches of up to ", max_batch_, " on the device.");
    }
    const OnGpu on_gpu(gpu_);
    const auto stream = static_cast<cudaStream_t>(batch.stream);
    const Shape shape{batch.count, 3, batch.height, batch.width};
    const Tensor styles = repeated(style, batch.count);
    check(content_encoder_.wait());
    check(generator_.wait());
    content_encoder_.bind("picture", shape, batch.pictures);
    generator_.bind("source", shape, batch.pictures);
    generator_.upload("style", styles.shape, styles.values.data(), stream);
    generator_.bind("content", content_encoder_.output_shape(), content_encoder_.enqueue(nullptr, stream));
    generator_.enqueue(batch.results, stream);
  }

 private:
  int gpu_;
  int max_batch_;
  Engine& content_encoder_;
  Engine& generator_;
};

// The engines that would be built here.
EngineRecord engine_for(int gpu, const Folder& folder, const Settings& settings) {
  // Without a driver, TensorRT crashes instead of failing.
  int gpus = 0;
  if (const cudaError_t status = cudaGetDeviceCount(&gpus); status != cudaSuccess) {
    fail(ZSTGAN_UNAVAILABLE, "TensorRT needs an NVIDIA GPU with a driver: ", cudaGetErrorString(status), ".");
  }
  if (gpu >= gpus)
    fail(ZSTGAN_UNAVAILABLE, "The device cuda:", gpu, " cannot run: CUDA finds ", gpus, " GPUs here.");
  cudaDeviceProp properties{};
  check(cudaGetDeviceProperties(&properties, gpu));
  const int version = getInferLibVersion();
  const int usual = std::max(std::min(4 * settings.size, 2048), folder.longest_side());
  const int side =
      ((settings.max_size ? settings.max_size : usual) + folder.stride - 1) / folder.stride * folder.stride;
  return {"TensorRT", join(version / 10000, '.', version / 100 % 100, '.', version % 100), properties.name,
          std::clamp(kBatchPixels / side / side, 1, settings.batch_size), side};
}

}  // namespace

std::unique_ptr<Backend> open_tensorrt(const Folder& folder, const Settings& settings, Device device) {
  if (!device.gpu) fail(ZSTGAN_UNAVAILABLE, "The tensorrt backend runs on a GPU, not on the cpu.");
  const EngineRecord here = engine_for(*device.gpu, folder, settings);
  for (const Export& engines : folder.exports_in("tensorrt", true)) {
    const auto& engine = engines.engine;
    if (!engine || engine->runtime != here.runtime || engine->version != here.version ||
        engine->gpu != here.gpu || engine->max_size < std::max(settings.max_size, settings.size)) {
      continue;
    }
    try {
      const auto stored = [engines, &folder](const std::string& name) {
        return folder.read(engines.role(name));
      };
      return std::make_unique<TensorRtBackend>(folder, engines, *device.gpu, stored);
    } catch (const Failure& failure) {
      if (failure.status != ZSTGAN_UNAVAILABLE) throw;  // TensorRT has reasons of its own to refuse a plan.
    }
  }
  const Export onnx = folder.best_export("onnx", true);
  const Export engines{
      .name = "", .format = "tensorrt", .precision = onnx.precision, .checked = false, .engine = here};
  const auto built = [=, &folder](const std::string& name) {
    return cached_plan(folder, onnx.role(name), here);
  };
  return std::make_unique<TensorRtBackend>(folder, engines, *device.gpu, built);
}

}  // namespace zstgan::runtime
