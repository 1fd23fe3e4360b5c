// The environment variables that configure the stand-in. doc.go lists them.
#pragma once
#include <cstdlib>
#include <map>
#include <mutex>
#include <string>

inline int setting(const char *name, int fallback) {
  const char *text = getenv(name);
  return text && *text ? atoi(text) : fallback;
}

// Whether STANDIN_FAIL says that this call is to fail.
inline bool injected(const char *call) {
  static std::mutex mutex;
  static std::string plan;
  static int calls;
  const std::lock_guard lock(mutex);
  const char *now = getenv("STANDIN_FAIL");
  if (plan != (now ? now : "")) plan = now ? now : "", calls = 0;
  const size_t colon = plan.find(':');
  return colon != plan.npos && plan.compare(0, colon, call) == 0 && ++calls == atoi(&plan[colon + 1]);
}

// The limits of one multiprocessor, from the table of compute capabilities in the CUDA programming guide.
struct Model {
  int arch;             // 10·major + minor
  int shared_bytes;     // of which a block may have all but the reserved bytes
  int reserved_bytes;   // what the driver adds to each block's shared memory
  int shared_unit;      // in which a block's shared memory is allocated
  int warps, blocks;    // the most that are resident
  int shared_per_block() const { return shared_bytes - reserved_bytes; }
};

inline const Model &model() {
  static const std::map<std::string, Model> models = {
      {"h100", {90, 228 << 10, 1024, 128, 64, 32}},
      {"a100", {80, 164 << 10, 1024, 128, 64, 32}},
      {"l4", {89, 100 << 10, 1024, 128, 48, 24}},
      {"t4", {75, 64 << 10, 0, 256, 32, 16}},
  };
  const char *name = getenv("STANDIN_CARD");
  return models.at(name && *name ? name : "h100");
}

inline int multiprocessors() { return setting("STANDIN_SMS", 4); }
