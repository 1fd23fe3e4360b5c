// Package cuda trains runs on NVIDIA GPUs. It prints a traced program as CUDA C, compiles it with
// NVRTC and launches it through gorgonia.org/cu, with many runs and many epochs in each launch.
//
// The backend needs the build tag gpu and cgo. Without them the package still builds, and [Open]
// returns [ErrNotBuilt].
package cuda

import "errors"

// ErrNotBuilt is what [Open] returns in a binary that has no CUDA backend.
var ErrNotBuilt = errors.New("this binary was built without CUDA; `make build-gpu` builds one with it")

// cohortsPerCard is how many cohorts share a GPU at a time, each on its own streams. The driver runs only eight streams
// side by side unless CUDA_DEVICE_MAX_CONNECTIONS allows more; the command sets it to this.
const cohortsPerCard = 32

// Options configure a [Backend]. The zero value suits most uses.
type Options struct {
	// Devices lists the GPUs to use, numbered as CUDA_VISIBLE_DEVICES leaves them. Empty means all.
	Devices []int
	// CacheDir holds compiled kernels. Empty means $MYRIAD_CACHE, or myriad/kernels in the user's cache folder.
	CacheDir string
	// Mapping, if not empty, says how runs are laid onto threads: "lane", "unit", "tile" or "grid" wherever that kind
	// can hold the run, or exactly one of those that `myriad bench --mappings` lists, such as "tile:128x64".
	Mapping string
	// Memory, if not zero, caps the bytes taken on each GPU.
	Memory int64
}

// Name is the device as a run's record gives it.
func (*Backend) Name() string { return "cuda" }

// A Machine is what [Describe] found.
type Machine struct {
	// Driver is the newest CUDA version that the driver supports, such as "13.0". It is empty without a driver.
	Driver string
	// Compiler is NVRTC's version and CompilerPath the library that was loaded.
	Compiler, CompilerPath string
	// Cache is the folder for compiled kernels, if there is one.
	Cache   string
	Devices []Device
	// Problems says why [Open] or training would fail, and what to install. It is empty if the GPUs can be used.
	Problems []error
}

// A Device is one GPU.
type Device struct {
	Index           int
	Name            string
	Major, Minor    int // compute capability
	Multiprocessors int
	Memory          int64 // bytes
}
