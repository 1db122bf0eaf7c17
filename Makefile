PREFIX ?= /usr/local
BINDIR = $(DESTDIR)$(PREFIX)/bin

TAGS = sqlite_omit_load_extension,osusergo,netgo
# Where the C library allows it, a static binary spares every hook the dynamic loader.
STATIC = $(if $(filter /%,$(shell cc -print-file-name=libc.a)),-linkmode external -extldflags -static)
LDFLAGS = -s -w $(STATIC)

.PHONY: build deps install demo test test-agents soak bench lint docs clean

build: deps
	go build -trimpath -tags $(TAGS) -ldflags '$(LDFLAGS)' -o bin/amux ./cmd/amux

deps:
	@scripts/install-deps.sh

# The rename replaces the binary in one step, so the hooks of running agents never miss it.
install: build
	mkdir -p '$(BINDIR)'
	install -m 755 bin/amux '$(BINDIR)/.amux.new'
	mv -f '$(BINDIR)/.amux.new' '$(BINDIR)/amux'

demo: build
	bin/amux demo

test: deps
	go test -tags $(TAGS) ./...

test-agents: deps
	scripts/test-agents.sh -tags $(TAGS),agents

soak: deps
	go test -tags $(TAGS) -count=1 -timeout 30m -v -run '^TestSoak$$' ./e2e -args -soak.full

bench: build
	scripts/bench.sh

lint:
	scripts/lint.sh

docs:
	go run -tags $(TAGS) ./docs/gen

clean:
	rm -rf bin dist
