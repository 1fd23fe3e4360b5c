# The GPU targets. They use the toolkit at CUDA_HOME or /usr/local/cuda, or else fetch one from conda-forge with micromamba.

CUDA_VERSION ?= 13.0
CUDA_FETCHED := $(TOOLS)/cuda-$(CUDA_VERSION)
CUDA_PACKAGES := cuda-nvrtc-dev cuda-driver-dev cuda-cudart-dev cuda-nvdisasm
cuda_headers = $(firstword $(wildcard $(1)/include/nvrtc.h $(1)/targets/*/include/nvrtc.h))
CUDA_ROOT := $(firstword $(foreach root,$(CUDA_HOME) /usr/local/cuda,$(if $(call cuda_headers,$(root)),$(root))) $(CUDA_FETCHED))
# These two are expanded in recipes, by a shell, because the toolkit may have been fetched by then.
CUDA_INCLUDE = $$(dirname $$(ls $(CUDA_ROOT)/include/nvrtc.h $(CUDA_ROOT)/targets/*/include/nvrtc.h 2>/dev/null | head -1))
CUDA_NVRTC = $$(ls $(CUDA_ROOT)/lib64/libnvrtc.so.1? $(CUDA_ROOT)/lib/libnvrtc.so.1? 2>/dev/null | head -1)

CUDA_DIR := $(CURDIR)/kernels/cuda
# gorgonia.org/cu links with -lcuda. An empty archive satisfies that, and the driver is opened at run time.
CUDA_LINK := $(TOOLS)/cuda-link
CUDA_ENV = CGO_ENABLED=1 CGO_LDFLAGS="-L$(CUDA_LINK)" \
	CGO_CFLAGS="-O2 -Wno-deprecated-declarations -I$(CUDA_DIR)/internal/driver/include -I$(CUDA_INCLUDE)"
CUDA_BUILD = $(CUDA_ENV) go build -tags gpu -trimpath \
	-ldflags '$(LDFLAGS) -X github.com/myriad/myriad/kernels/cuda/internal/nvrtc.Toolkit=$(CUDA_ROOT)'

.PHONY: cuda-toolkit cuda-env build-gpu test-cuda lint-cuda cuda-report gpu-bundle rehearse-gpu-bundle

cuda-toolkit: $(CUDA_LINK)/libcuda.a $(if $(filter $(CUDA_FETCHED),$(CUDA_ROOT)),$(CUDA_FETCHED)/fetched)

$(CUDA_FETCHED)/fetched:
	@command -v micromamba >/dev/null || { echo "No CUDA toolkit: set CUDA_HOME, or install micromamba to fetch one." >&2; exit 1; }
	micromamba create -q -y -p $(CUDA_FETCHED) --override-channels -c conda-forge 'cuda-version=$(CUDA_VERSION)' $(CUDA_PACKAGES)
	touch $@

$(CUDA_LINK)/libcuda.a:
	mkdir -p $(@D) && printf '!<arch>\n' > $@

# Prints the environment that `go build -tags gpu` needs.
cuda-env: cuda-toolkit
	@$(CUDA_ENV) sh -c 'for name in CGO_ENABLED CGO_CFLAGS CGO_LDFLAGS; do echo "export $$name=\"$$(printenv $$name)\""; done'

build-gpu: cuda-toolkit
	$(CUDA_BUILD) -o bin/myriad ./cmd/myriad

GOLANGCI_LINT ?= golangci-lint
lint-cuda: cuda-toolkit
	$(CUDA_ENV) go vet -tags gpu ./kernels/cuda/... ./sweep
	$(CUDA_ENV) $(GOLANGCI_LINT) run --build-tags gpu ./kernels/cuda/... ./sweep

# The stand-in is one library that serves as both the driver and NVRTC.
STANDIN_SOURCE := $(wildcard $(CUDA_DIR)/internal/standin/source/*/*)
STANDIN := $(TOOLS)/standin/libcuda.so.1
STANDIN_ENV = LD_LIBRARY_PATH=$(dir $(STANDIN)) MYRIAD_NVRTC=$(STANDIN) STANDIN_NVRTC=$(CUDA_NVRTC) STANDIN_CARD=$(CARD)

# Its files are compiled as one unit. It must fuse nothing but what the PTX fuses, and its integers wrap as a GPU's do.
$(STANDIN): $(STANDIN_SOURCE) | cuda-toolkit
	mkdir -p $(@D)
	$(CXX) -std=c++20 -O2 -ftree-vectorize -march=native -ffp-contract=off -fno-math-errno -fwrapv -fno-strict-aliasing -Wall -pthread \
		-shared -fPIC -fno-semantic-interposition -I$(CUDA_INCLUDE) $(addprefix -include ,$(filter %.cpp,$^)) \
		-Wl,-soname,libcuda.so.1,-Bsymbolic -o $@ -x c++ /dev/null

# On the GPU if there is one, else on the stand-in. The mappings take the conformance suite's cases in turn;
# DEPTH=each gives each of them every case, and DEPTH=full both precisions and many more shapes too.
# CARD gives the stand-in the limits of an h100 (the default), a100, l4 or t4.
HAS_GPU = $(shell nvidia-smi -L 2>/dev/null | head -1)
TEST_FLAGS ?=
test-cuda: cuda-toolkit $(if $(HAS_GPU),,$(STANDIN))
	$(CUDA_BUILD) -o $(TOOLS)/myriad-gpu ./cmd/myriad
	$(CUDA_ENV) MYRIAD_COMMAND=$(TOOLS)/myriad-gpu $(if $(HAS_GPU),MYRIAD_NVRTC=$(CUDA_NVRTC),$(STANDIN_ENV)) MYRIAD_TEST_DEPTH=$(DEPTH) \
		NVDISASM=$(CUDA_ROOT)/bin/nvdisasm go test -tags gpu -count=1 -timeout 2h ./kernels/cuda/... $(TEST_FLAGS)

# What the real compiler makes of some workloads. It needs no GPU. KEEP=FOLDER saves the sources and listings.
cuda-report: cuda-toolkit
	@cd $(CUDA_DIR)/internal/build && $(CUDA_ENV) MYRIAD_NVRTC=$(CUDA_NVRTC) NVDISASM=$(CUDA_ROOT)/bin/nvdisasm \
		WORKLOADS='$(WORKLOADS)' KEEP=$(abspath $(KEEP)) go test -tags gpu -count=1 -run Report

gpu-bundle: cuda-toolkit
	rm -rf dist/gpu && mkdir -p dist/gpu/peers
	$(CUDA_ENV) go build -tags gpu -trimpath -ldflags '$(LDFLAGS) -s' -o dist/gpu/myriad ./cmd/myriad
	$(CUDA_ENV) go test -tags gpu -trimpath -ldflags -s -c -o dist/gpu/cuda.test ./kernels/cuda
	gzip dist/gpu/cuda.test
	cp bench/peers/*.py dist/gpu/peers
	cp $(CUDA_DIR)/bundle/run.sh $(CUDA_DIR)/bundle/host.toml examples/cancer.toml examples/cancer.csv dist/gpu
	echo '$(VERSION)' > dist/gpu/VERSION
	test $$(du -sm dist/gpu | cut -f1) -le 55

# Runs the bundle's script on the stand-in, with little work. PYTHON needs JAX and optax. compute-sanitizer needs a GPU.
PARTS ?= doctor conformance host bench mappings compare
rehearse-gpu-bundle: gpu-bundle $(STANDIN)
	$(STANDIN_ENV) DEPTH= LIMIT=3600 WORKLOADS=small-scg HOST_SEEDS=2 BENCH='--epochs 3 --runs 8 --samples 1' \
		COMPARE=$(CUDA_DIR)/bundle/rehearse.py PYTHONPATH=$(CURDIR)/dist/gpu/peers dist/gpu/run.sh $(TOOLS)/rehearsal $(PARTS)
