PREFIX ?= /usr/local
BINDIR = $(DESTDIR)$(PREFIX)/bin

# A static binary skips the dynamic loader, which every hook would otherwise pay for.
TAGS = sqlite_omit_load_extension,osusergo,netgo
LDFLAGS = -s -w
ifeq ($(shell uname -s),Linux)
LDFLAGS += -linkmode external -extldflags -static
endif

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
