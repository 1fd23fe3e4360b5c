// The stand-in driver's objects.
#pragma once
#include <cuda.h>

#include <functional>
#include <set>

#include "../ptx/ptx.h"
#include "settings.h"

struct CUctx_st {
  int retained = 0;
  ptx::Allocations device;
  uint32_t next_allocation = ptx::FIRST_ALLOCATION; // numbers are not reused, so a freed address stays invalid
  size_t allocated = 0;
  std::map<const uint8_t *, std::unique_ptr<ptx::Memory>> pinned;
  std::set<CUstream> streams;
  std::set<CUmodule> modules;
  CUresult fault = CUDA_SUCCESS; // a kernel's, which every later call repeats
};

struct CUstream_st {
  // The work that has not been waited for. It may throw a ptx::Fault.
  std::vector<std::function<void(const ptx::Allocations &)>> queue;
  bool has_launch = false;
};

struct CUfunc_st {
  CUcontext context;
  std::shared_ptr<const ptx::Kernel> kernel;
  int registers, max_shared = 48 << 10;
};

struct CUmod_st { CUfunc_st function; };

constexpr size_t MEMORY = size_t(2) << 30;

extern std::mutex driver_mutex;
extern thread_local CUcontext current;
extern bool initialised;

// Prints why a call is refused, and keeps that as the error's text. The caller holds the driver's lock.
CUresult refuse(const char *call, const std::string &why, CUresult result = CUDA_ERROR_INVALID_VALUE);
// Adds work to a stream of the current context.
CUresult enqueue(CUstream stream, std::function<void(const ptx::Allocations &)> work);

#define REQUIRE(condition) if (!(condition)) return refuse(__func__, "it needs " #condition)

#define ENTER \
  std::unique_lock lock(driver_mutex); \
  if (!initialised) return CUDA_ERROR_NOT_INITIALIZED; \
  if (injected(__func__)) return CUDA_ERROR_UNKNOWN
#define ENTER_CONTEXT \
  ENTER; \
  if (!current || !current->retained) return refuse(__func__, "no context is current on this thread", CUDA_ERROR_INVALID_CONTEXT); \
  if (current->fault) return current->fault
