// The stand-in driver's modules and launches.
#include <algorithm>
#include <cstring>

#include "context.h"

// The number that follows a marker in an image from the stand-in's NVRTC, or 0.
static int number_after(const char *image, const char *marker) {
  const char *found = strstr(image, marker);
  return found ? atoi(found + strlen(marker)) : 0;
}

CUresult cuModuleLoadData(CUmodule *module, const void *image) {
  ENTER_CONTEXT;
  const char *text = (const char *)image;
  const int registers = number_after(text, "\n// registers ");
  if (!registers || number_after(text, "\n.target sm_") != model().arch) return refuse(__func__, "a foreign image", CUDA_ERROR_NO_BINARY_FOR_GPU);
  // A real driver may wait here for every launch in the context, and leave the card idle as they drain.
  if (setting("STANDIN_IDLE_LOADS", 0) && std::ranges::any_of(current->streams, &CUstream_st::has_launch))
    return refuse(__func__, "a launch is in flight");
  try {
    *module = new CUmod_st{{current, ptx::parse(text), registers}};
  } catch (const std::exception &error) {
    return refuse(__func__, error.what(), CUDA_ERROR_INVALID_PTX);
  }
  current->modules.insert(*module);
  return CUDA_SUCCESS;
}

CUresult cuModuleUnload(CUmodule module) {
  ENTER_CONTEXT;
  REQUIRE(current->modules.erase(module));
  delete module;
  return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
  ENTER_CONTEXT;
  REQUIRE(current->modules.count(module));
  *function = &module->function;
  return ptx::name(*module->function.kernel) == name ? CUDA_SUCCESS : CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncSetAttribute(CUfunction function, CUfunction_attribute attribute, int value) {
  ENTER_CONTEXT;
  REQUIRE(attribute == CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES && 0 <= value && value <= model().shared_per_block());
  function->max_shared = value;
  return CUDA_SUCCESS;
}

// The blocks that a multiprocessor holds. It has 64K registers in four parts, which go to warps in units of 256.
static int resident(CUfunction function, int threads, int shared) {
  const Model &card = model();
  const int warps = std::min(16384 / ((function->registers + 7) / 8 * 256) * 4, card.warps);
  const int shared_units = std::max((shared + card.reserved_bytes + card.shared_unit - 1) / card.shared_unit, 1);
  return std::min({warps / (threads / 32), card.shared_bytes / card.shared_unit / shared_units, card.blocks});
}

CUresult cuOccupancyMaxActiveBlocksPerMultiprocessor(int *blocks, CUfunction function, int threads, size_t shared) {
  ENTER_CONTEXT;
  *blocks = shared <= size_t(function->max_shared) ? resident(function, threads, shared) : 0;
  return CUDA_SUCCESS;
}

static CUresult launch(CUfunction function, unsigned blocks, unsigned threads, unsigned shared, bool cooperative, CUstream stream,
                       void **arguments) {
  REQUIRE(function->context == current && current->streams.count(stream));
  REQUIRE(blocks > 0 && blocks < 1u << 31 && threads > 0 && threads % 32 == 0);
  REQUIRE(threads <= ptx::max_threads(*function->kernel) && shared <= unsigned(function->max_shared));
  const unsigned at_once = resident(function, threads, shared) * multiprocessors();
  REQUIRE(at_once > 0 && (!cooperative || blocks <= at_once));
  const ptx::Launch launch = {
      .blocks = blocks, .threads = threads, .shared_bytes = shared, .cooperative = cooperative,
      .argument = *(CUdeviceptr *)arguments[0],
      .check_races = setting("STANDIN_RACES", 1) != 0, .watchdog = uint64_t(setting("STANDIN_WATCHDOG", 0)),
  };
  stream->has_launch = true;
  return enqueue(stream, [launch, kernel = function->kernel](auto &allocations) { ptx::execute(*kernel, launch, allocations); });
}

CUresult cuLaunchKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz,
                        unsigned shared, CUstream stream, void **arguments, void **extra) {
  ENTER_CONTEXT;
  REQUIRE(gy * gz * by * bz == 1 && !extra);
  return launch(function, gx, bx, shared, false, stream, arguments);
}

CUresult cuLaunchCooperativeKernel(CUfunction function, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by,
                                   unsigned bz, unsigned shared, CUstream stream, void **arguments) {
  ENTER_CONTEXT;
  REQUIRE(gy * gz * by * bz == 1);
  return launch(function, gx, bx, shared, true, stream, arguments);
}
