// The stand-in driver's streams, which do their work only when they are waited for.
#include <utility>

#include "context.h"

CUresult cuStreamCreate(CUstream *stream, unsigned flags) {
  ENTER_CONTEXT;
  REQUIRE(flags == CU_STREAM_NON_BLOCKING);
  current->streams.insert(*stream = new CUstream_st);
  return CUDA_SUCCESS;
}

CUresult cuStreamDestroy(CUstream stream) {
  ENTER_CONTEXT;
  REQUIRE(current->streams.erase(stream));
  delete stream;
  return CUDA_SUCCESS;
}

CUresult enqueue(CUstream stream, std::function<void(const ptx::Allocations &)> work) {
  REQUIRE(current->streams.count(stream));
  stream->queue.push_back(work);
  return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream stream) {
  ENTER_CONTEXT;
  REQUIRE(current->streams.count(stream));
  const auto queue = std::exchange(stream->queue, {});
  const ptx::Allocations allocations = current->device; // other threads may allocate while the lock is released
  CUresult result = CUDA_SUCCESS;
  std::string why;
  lock.unlock();
  try {
    for (const auto &work : queue) work(allocations);
  } catch (const ptx::Fault &fault) {
    result = dynamic_cast<const ptx::Timeout *>(&fault) ? CUDA_ERROR_LAUNCH_TIMEOUT : CUDA_ERROR_LAUNCH_FAILED, why = fault.what();
  }
  lock.lock();
  stream->has_launch = false;
  return result == CUDA_SUCCESS ? result : current->fault = refuse("a kernel", why, result);
}
