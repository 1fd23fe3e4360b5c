// The stand-in's NVRTC. The real one compiles and assembles each kernel; in place of its cubin, this gives its PTX.
#include <dlfcn.h>
#include <nvrtc.h>

#include <cstring>

#include "settings.h"

#define REAL(name) ((decltype(name) *)dlsym(dlopen(getenv("STANDIN_NVRTC"), RTLD_NOW | RTLD_LOCAL), #name))

nvrtcResult nvrtcVersion(int *major, int *minor) { return REAL(nvrtcVersion)(major, minor); }
const char *nvrtcGetErrorString(nvrtcResult result) { return REAL(nvrtcGetErrorString)(result); }
nvrtcResult nvrtcGetNumSupportedArchs(int *count) { return REAL(nvrtcGetNumSupportedArchs)(count); }
nvrtcResult nvrtcGetSupportedArchs(int *archs) { return REAL(nvrtcGetSupportedArchs)(archs); }
nvrtcResult nvrtcDestroyProgram(nvrtcProgram *program) { return REAL(nvrtcDestroyProgram)(program); }
nvrtcResult nvrtcGetProgramLogSize(nvrtcProgram program, size_t *size) { return REAL(nvrtcGetProgramLogSize)(program, size); }
nvrtcResult nvrtcGetProgramLog(nvrtcProgram program, char *log) { return REAL(nvrtcGetProgramLog)(program, log); }
nvrtcResult nvrtcGetPTXSize(nvrtcProgram program, size_t *size) { return REAL(nvrtcGetPTXSize)(program, size); }
nvrtcResult nvrtcGetPTX(nvrtcProgram program, char *text) { return REAL(nvrtcGetPTX)(program, text); }

nvrtcResult nvrtcCreateProgram(nvrtcProgram *program, const char *source, const char *name, int count, const char *const *headers,
                               const char *const *names) {
  return REAL(nvrtcCreateProgram)(program, source, name, count, headers, names);
}

nvrtcResult nvrtcCompileProgram(nvrtcProgram program, int count, const char *const *options) {
  return injected(__func__) ? NVRTC_ERROR_OUT_OF_MEMORY : REAL(nvrtcCompileProgram)(program, count, options);
}

namespace {

std::string fetch(nvrtcProgram program, decltype(nvrtcGetPTXSize) measure, decltype(nvrtcGetPTX) read) {
  size_t size = 0;
  measure(program, &size);
  std::string text(size, '\0');
  read(program, text.data());
  return text.c_str();
}

// The PTX, and after it a comment with the registers that the assembler gave each thread, which decide occupancy.
std::string image(nvrtcProgram program) {
  const std::string log = fetch(program, nvrtcGetProgramLogSize, nvrtcGetProgramLog);
  const size_t used = log.find("Used ");
  const int registers = used == log.npos ? 255 : atoi(&log[used + strlen("Used ")]);
  return fetch(program, nvrtcGetPTXSize, nvrtcGetPTX) + "\n// registers " + std::to_string(registers) + "\n";
}

}  // namespace

nvrtcResult nvrtcGetCUBINSize(nvrtcProgram program, size_t *size) { return *size = image(program).size() + 1, NVRTC_SUCCESS; }
nvrtcResult nvrtcGetCUBIN(nvrtcProgram program, char *to) { return strcpy(to, image(program).c_str()), NVRTC_SUCCESS; }
