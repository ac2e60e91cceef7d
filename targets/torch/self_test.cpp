#include "targets/torch/self_test.h"

#include <algorithm>
#include <array>

#include "support/errors.h"
#include "targets/torch/dispatcher.h"
#include "targets/torch/tensor_ops.h"
#include "targets/torch/torch_framework.h"

namespace layoutfuzz {
namespace {

struct OneBlock final : Allocator {
  StorageHandle allocate(Device device, std::int64_t /*bytes*/) override {
    return torch_framework().borrow_storage(nullptr, memory.data(), std::ssize(memory), device);
  }
  std::uint8_t fill() const override { return 0; }

  std::array<std::byte, 64> memory{};
};

void expect(bool holds, const char* complaint) {
  if (!holds) throw std::runtime_error(complaint);
}

void test_dispatcher(OneBlock& block) {
  Framework& torch = torch_framework();
  const Call call{.arguments = {{"self", TensorRef{0}}},
                  .tensors = {{.layout = {{2, 3}, {1, 4}, 1}}}};
  Tensors views;
  Tensors results;
  views.push_back(torch.make_view(block.allocate({}, 0), call.tensors[0]));
  const std::unique_ptr<Kernel> transpose = make_dispatcher_kernel("aten::t");
  expect(transpose && transpose->call(call, views, {}, results).returned() && results.size() == 1,
         "aten::t cannot be called");
  expect(std::ranges::equal(torch.layout_of(results[0]).strides, Dims{4, 1}) &&
             torch.data_of(results[0]) == &block.memory[sizeof(float)],
         "aten::t gives another view");
}

void test_allocation(OneBlock& block) {
  torch_framework().use_allocator(&block);
  const TensorHandle fresh = empty_tensor({}, DType::kFloat32, Layout::packed({4}));
  torch_framework().use_allocator(nullptr);
  expect(torch_framework().data_of(fresh) == block.memory.data(), "torch.empty cannot be hooked");
}

}  // namespace

void test_bridge() {
  try {
    OneBlock block;
    test_dispatcher(block);
    test_allocation(block);
  } catch (const std::runtime_error& error) {
    throw CannotTest(std::string("layoutfuzz cannot work with this PyTorch: ") + error.what());
  }
}

}  // namespace layoutfuzz
