// The stand-in driver's memory and copies.
#include <algorithm>
#include <cstring>

#include "context.h"

// Where the host has some bytes of device memory, or null unless they lie within one allocation.
static uint8_t *on_device(CUdeviceptr address, size_t size) {
  const auto found = current->device.find(address >> 32);
  const size_t offset = uint32_t(address);
  return found != current->device.end() && offset + size <= found->second->size() ? found->second->data() + offset : nullptr;
}

static bool is_pinned(const void *address, size_t size) {
  auto found = current->pinned.upper_bound((const uint8_t *)address);
  if (found == current->pinned.begin()) return false;
  const ptx::Memory &memory = *(--found)->second;
  return (const uint8_t *)address + size <= memory.data() + memory.size();
}

CUresult cuMemGetInfo(size_t *free, size_t *total) {
  ENTER_CONTEXT;
  *free = MEMORY - current->allocated, *total = MEMORY;
  return CUDA_SUCCESS;
}

CUresult cuMemAlloc(CUdeviceptr *address, size_t size) {
  ENTER_CONTEXT;
  REQUIRE(size > 0);
  if (current->allocated + size > std::min(MEMORY, size_t(setting("STANDIN_ALLOCATABLE", 1 << 21)) << 10)) return CUDA_ERROR_OUT_OF_MEMORY;
  current->allocated += size;
  *address = CUdeviceptr(current->next_allocation) << 32;
  current->device[current->next_allocation++] = std::make_shared<ptx::Memory>(size);
  return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr address) {
  ENTER_CONTEXT;
  REQUIRE(uint32_t(address) == 0 && current->device.contains(address >> 32));
  current->allocated -= current->device.extract(address >> 32).mapped()->size();
  return CUDA_SUCCESS;
}

CUresult cuMemHostAlloc(void **address, size_t size, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(size > 0 && flags == 0);
  auto memory = std::make_unique<ptx::Memory>(size);
  uint8_t *start = memory->data();
  current->pinned[start] = std::move(memory);
  return *address = start, CUDA_SUCCESS;
}

CUresult cuMemFreeHost(void *address) {
  ENTER_CONTEXT;
  REQUIRE(current->pinned.erase((const uint8_t *)address));
  return CUDA_SUCCESS;
}

CUresult cuMemcpyHtoDAsync(CUdeviceptr to, const void *from, size_t size, CUstream stream) {
  ENTER_CONTEXT;
  REQUIRE(on_device(to, size) && is_pinned(from, size));
  return enqueue(stream, [=, to = on_device(to, size)](auto &) { memcpy(to, from, size); });
}

CUresult cuMemcpyDtoHAsync(void *to, CUdeviceptr from, size_t size, CUstream stream) {
  ENTER_CONTEXT;
  REQUIRE(is_pinned(to, size) && on_device(from, size));
  return enqueue(stream, [=, from = on_device(from, size)](auto &) { memcpy(to, from, size); });
}

CUresult cuMemsetD8Async(CUdeviceptr to, unsigned char value, size_t size, CUstream stream) {
  ENTER_CONTEXT;
  REQUIRE(on_device(to, size));
  return enqueue(stream, [=, to = on_device(to, size)](auto &) { memset(to, value, size); });
}
