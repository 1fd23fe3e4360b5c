# build, example, test and dist need only Go. The other targets install their tools under .tools/, with Go or from conda-forge.

TOOLS := $(CURDIR)/.tools
VERSION ?= $(shell git describe --tags --always --dirty 2>/dev/null || echo unknown)
LDFLAGS = -X github.com/myriad/myriad/internal/version.release=$(VERSION)
CONDA := micromamba create --quiet --yes --override-channels --channel conda-forge --prefix
GENERATOR := kernels/cpu/internal/vm/gen

.PHONY: build example test test-race test-arm64 test-install generate check-generated lint dist bench-peers clean

build:
	CGO_ENABLED=0 go build -ldflags '$(LDFLAGS)' -o bin/myriad ./cmd/myriad

example: build
	bin/myriad sweep examples/cancer.toml --out runs/cancer

test:
	CGO_ENABLED=0 go test ./...

# -short takes each conformance case in one precision.
test-race:
	go test -race -short ./kernels/cpu/ ./internal/dataset/... ./internal/table ./internal/store ./sweep/...

# The NEON code, on the oldest kind of arm64 core. Emulation is slow, so this takes fewer shapes and skips plain Go.
test-arm64: export CGO_ENABLED = 0
test-arm64: export GOARCH = arm64
test-arm64: TEST = go test -vet=off -exec 'qemu-aarch64 -cpu cortex-a53' -skip '/^go$$'
test-arm64:
	$(TEST) ./kernels/cpu/internal/vm
	$(TEST) ./kernels/cpu -run Conformance -short -shapes 8

test-install: dist
	bash .ci/install.sh dist

generate:
	go generate ./...

check-generated:
	rm -rf $(TOOLS)/generated && mkdir -p $(TOOLS)/generated
	go run ./$(GENERATOR) $(TOOLS)/generated
	for file in $(TOOLS)/generated/*; do cmp $$file $(GENERATOR)/../$$(basename $$file) || exit 1; done

LINTERS := $(TOOLS)/linters
GOLANGCI_LINT := $(LINTERS)/bin/golangci-lint

# golangci-lint is built here, since it can only check code for the Go that built it or an older one.
$(LINTERS)/installed:
	$(CONDA) $(LINTERS) python=3.12 numpy ruff mypy
	CGO_ENABLED=0 GOBIN=$(LINTERS)/bin go install github.com/golangci/golangci-lint/v2/cmd/golangci-lint@v2.16.0
	touch $@

lint-cuda: $(LINTERS)/installed

lint: $(LINTERS)/installed
	go vet -tags onnx,slurm ./...
	$(GOLANGCI_LINT) run --build-tags onnx,slurm
	$(LINTERS)/bin/ruff check .
	$(LINTERS)/bin/mypy $$(git ls-files '*.py')

PLATFORMS ?= linux-amd64 linux-arm64 darwin-amd64 darwin-arm64 windows-amd64

dist: $(PLATFORMS:%=dist-%)

dist-%:
	$(eval NAME := myriad-$(VERSION)-$*)
	rm -rf dist/$(NAME) && mkdir -p dist/$(NAME)/examples
	CGO_ENABLED=0 GOOS=$(word 1,$(subst -, ,$*)) GOARCH=$(word 2,$(subst -, ,$*)) \
		go build -trimpath -ldflags '$(LDFLAGS) -s' -o dist/$(NAME)/ ./cmd/myriad
	cp -R README.md CHANGELOG.md docs dist/$(NAME) && cp examples/*.* dist/$(NAME)/examples
	cd dist && tar -czf $(NAME).tar.gz $(NAME) && rm -r $(NAME)

PEERS ?= $(TOOLS)/peers
PEERS_R ?= $(TOOLS)/peers-r

$(PEERS)/bin/python:
	$(CONDA) $(PEERS) python=3.12 jax 'jaxlib=*=*cpu*' optax pytorch-cpu scikit-learn

$(PEERS_R)/bin/Rscript:
	$(CONDA) $(PEERS_R) r-base r-rsnns

# WORKLOADS names some of those in bench/peers/workloads.py; the default is the standard seven.
bench-peers: build $(PEERS)/bin/python $(PEERS_R)/bin/Rscript
	$(PEERS)/bin/python bench/peers/survey.py --myriad bin/myriad --rscript $(PEERS_R)/bin/Rscript $(WORKLOADS)

clean:
	rm -rf bin dist

include kernels/cuda/cuda.mk sweep/slurm.mk sweep/model/onnx.mk
