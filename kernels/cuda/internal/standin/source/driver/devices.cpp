// The stand-in driver's devices and contexts.
#include <algorithm>

#include "context.h"

std::mutex driver_mutex;
thread_local CUcontext current;
bool initialised;
static CUctx_st contexts[8];
static std::map<CUresult, std::string> reasons; // the latest for each error

CUresult refuse(const char *call, const std::string &why, CUresult result) {
  fprintf(stderr, "stand-in driver: %s: %s\n", call, why.c_str());
  reasons[result] = why;
  return result;
}

static int device_count() { return std::min(setting("STANDIN_DEVICES", 1), 8); }
#define REQUIRE_DEVICE(device) if (device < 0 || device >= device_count()) return CUDA_ERROR_INVALID_DEVICE

CUresult cuInit(unsigned flags) {
  REQUIRE(flags == 0);
  initialised = device_count() > 0;
  return initialised ? CUDA_SUCCESS : CUDA_ERROR_NO_DEVICE;
}
CUresult cuDriverGetVersion(int *version) { return *version = CUDA_VERSION, CUDA_SUCCESS; }
CUresult cuGetErrorString(CUresult error, const char **text) {
  static std::set<std::string> texts; // which must stay valid for ever
  const std::lock_guard lock(driver_mutex);
  reasons[CUDA_ERROR_NO_DEVICE] = "no device", reasons[CUDA_ERROR_OUT_OF_MEMORY] = "out of memory";
  *text = texts.insert(reasons.contains(error) ? reasons.at(error) : "stand-in failure").first->c_str();
  return CUDA_SUCCESS;
}
CUresult cuDeviceGetCount(int *count) { ENTER; return *count = device_count(), CUDA_SUCCESS; }
CUresult cuDeviceGet(CUdevice *device, int ordinal) { ENTER; REQUIRE_DEVICE(ordinal); return *device = ordinal, CUDA_SUCCESS; }
CUresult cuDeviceTotalMem(size_t *bytes, CUdevice device) { ENTER; REQUIRE_DEVICE(device); return *bytes = MEMORY, CUDA_SUCCESS; }

CUresult cuDeviceGetName(char *name, int length, CUdevice device) {
  ENTER;
  REQUIRE_DEVICE(device);
  snprintf(name, length, "Stand-in, not a GPU");
  return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *value, CUdevice_attribute attribute, CUdevice device) {
  ENTER;
  REQUIRE_DEVICE(device);
  const std::map<int, int> attributes = {
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, model().arch / 10},
      {CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, model().arch % 10},
      {CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT, multiprocessors()},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_BLOCK_OPTIN, model().shared_per_block()},
      {CU_DEVICE_ATTRIBUTE_MAX_SHARED_MEMORY_PER_MULTIPROCESSOR, model().shared_bytes},
      {CU_DEVICE_ATTRIBUTE_RESERVED_SHARED_MEMORY_PER_BLOCK, model().reserved_bytes},
      {CU_DEVICE_ATTRIBUTE_COOPERATIVE_LAUNCH, 1},
      {CU_DEVICE_ATTRIBUTE_KERNEL_EXEC_TIMEOUT, setting("STANDIN_WATCHDOG", 0) > 0},
  };
  REQUIRE(attributes.count(attribute));
  return *value = attributes.at(attribute), CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxSetFlags(CUdevice device, unsigned) { ENTER; REQUIRE_DEVICE(device); return CUDA_SUCCESS; }

CUresult cuDevicePrimaryCtxRetain(CUcontext *context, CUdevice device) {
  ENTER;
  REQUIRE_DEVICE(device);
  *context = &contexts[device];
  contexts[device].retained++;
  return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRelease(CUdevice device) {
  ENTER;
  CUctx_st &context = contexts[device];
  REQUIRE(context.retained > 0);
  if (--context.retained > 0) return CUDA_SUCCESS;
  const bool nothing_leaked = context.device.empty() && context.pinned.empty() && context.streams.empty() && context.modules.empty();
  context = {};
  REQUIRE(nothing_leaked);
  return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext context) { ENTER; return current = context, CUDA_SUCCESS; }
