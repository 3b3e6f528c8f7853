# make           the programs and the library, in build/
# make install   under PREFIX; also make uninstall and make deb
# make demo      a tour: learn, crash, recover, predict
# make test      every test; with SANITIZE=address,undefined, under those sanitizers
# make test-system  with real systemd, Prometheus, Chromium and Debian packages
# make bench     speed beside the peers
# make accuracy  scores on the public streams beside the peers
# make lint      formatting, linters and type checks

comma := ,
BUILD ?= build$(if $(SANITIZE),/$(subst $(comma),-,$(SANITIZE)))
CFLAGS ?= -O3 -g
LTO ?= $(if $(SANITIZE),,-flto=auto)
OBJCOPY ?= objcopy
SONAME := liblearnd.so.0
JOBS ?= $(shell nproc)
WARNINGS := -Wall -Wextra -Wconversion -Wshadow -Wstrict-prototypes $(WERROR)

# msgpack-c renamed its pkg-config file in version 6.
MSGPACK = $(shell pkg-config --exists msgpack-c && echo msgpack-c || echo msgpack)
PROTO_MODULES = $(MSGPACK) openssl
PROTO_PLAIN_LIBS := -lunistring -lm
PROTO_LIBS = $(shell pkg-config --libs $(PROTO_MODULES)) $(PROTO_PLAIN_LIBS)
DAEMON_LIBS = $(shell pkg-config --libs libuv sqlite3 inih jansson libmicrohttpd libsystemd \
	libmosquitto zlib libzstd) $(PROTO_LIBS)
LEARNCTL_LIBS = $(shell pkg-config --libs jansson ncursesw) -lcsv $(PROTO_LIBS)

DIALECT := -std=c11 -D_GNU_SOURCE -I. -fno-math-errno
SANITIZERS := $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all)
COMPILE = $(CC) $(DIALECT) $(WARNINGS) $(SANITIZERS) $(CPPFLAGS) $(CFLAGS) -MMD -MP
LINK = $(CC) $(LTO) $(SANITIZERS) $(CFLAGS) $(LDFLAGS)

# The vector kernels are compiled once for each target, and one is chosen at start-up.
MACHINE := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
TARGETS_x86_64 := avx512 avx2
TARGETS_aarch64 := neon
TARGETS := $(TARGETS_$(MACHINE)) portable
FLAGS_avx512 := -mavx512f -mavx512dq -mavx512vl -mfma
FLAGS_avx2 := -mavx2 -mfma

objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
JSON := $(call objects,proto/json.c)
PROTO := $(filter-out $(JSON),$(call objects,$(wildcard proto/*.c)))
LEARN := $(call objects,$(filter-out %/target.c,$(wildcard daemon/learn/*.c daemon/learn/*/*.c))) \
	$(TARGETS:%=$(BUILD)/obj/daemon/learn/simd/target-%.o)
SERVER := $(call objects,daemon/log.c proto/json.c $(wildcard $(addsuffix /*.c,daemon/access daemon/api \
	daemon/feed daemon/http daemon/json daemon/lines daemon/models daemon/mqtt daemon/net daemon/store)))
PROGRAM := $(call objects,$(filter-out daemon/log.c,$(wildcard daemon/*.c daemon/settings/*.c \
	daemon/supervision/*.c)))
LIBRARY := $(call objects,$(wildcard client/lib/*.c))
LEARNCTL := $(call objects,$(wildcard client/learnctl/*.c client/learnctl/*/*.c))
UNIT_SUPPORT := $(call objects,$(wildcard tests/unit/support/*.c))
UNITS := $(patsubst tests/unit/%.c,$(BUILD)/tests/%,$(wildcard tests/unit/*.c))

# Debian's, which is the one that sees Debian's python3-* packages.
PYTHON ?= /usr/bin/python3

.PHONY: all demo test test-system bench accuracy lint format clean libraries
.SECONDARY:

all: $(BUILD)/learnd $(BUILD)/learnctl $(BUILD)/liblearnd.a $(BUILD)/liblearnd.so

$(BUILD)/learnd: $(PROGRAM) $(SERVER) $(LEARN) $(PROTO)
	$(LINK) -o $@ $^ $(DAEMON_LIBS)

$(BUILD)/learnctl: $(LEARNCTL) $(LIBRARY) $(LEARN) $(JSON) $(PROTO)
	$(LINK) -o $@ $^ $(LEARNCTL_LIBS)

# One object with only the public names left, so that the rest cannot clash with a program's.
$(BUILD)/obj/liblearnd.o: $(LIBRARY) $(PROTO)
	$(CC) -r -nostdlib -o $@ $^
	$(OBJCOPY) --wildcard --keep-global-symbol='learnd_*' $@

$(BUILD)/liblearnd.a: $(BUILD)/obj/liblearnd.o
	$(AR) rcs $@ $^

$(BUILD)/liblearnd.so: $(BUILD)/obj/liblearnd.o
	$(LINK) -shared -Wl,-soname,$(SONAME) -o $(@D)/$(SONAME) $^ $(PROTO_LIBS)
	ln -sf $(SONAME) $@

$(BUILD)/tests/%: $(BUILD)/obj/tests/unit/%.o $(UNIT_SUPPORT) $(SERVER) $(LEARN) $(PROTO)
	@mkdir -p $(@D)
	$(LINK) -o $@ $^ -lcmocka $(DAEMON_LIBS)

$(SERVER) $(LEARN): COMPILE += $(LTO)
$(LIBRARY) $(PROTO): COMPILE += -fPIC -fno-semantic-interposition

$(BUILD)/obj/%.o: %.c Makefile | libraries
	@mkdir -p $(@D)
	$(COMPILE) -c -o $@ $<

$(TARGETS:%=$(BUILD)/obj/daemon/learn/simd/target-%.o): \
		$(BUILD)/obj/daemon/learn/simd/target-%.o: daemon/learn/simd/target.c Makefile | libraries
	@mkdir -p $(@D)
	$(COMPILE) -DTARGET_$* $(FLAGS_$*) -ffp-contract=fast -c -o $@ $<

libraries:
	@CC='$(CC) $(CPPFLAGS)' .ci/packages check build

demo:
	@.ci/packages install build
	@$(MAKE) -s -j$(JOBS) all
	@docs/demo.sh $(BUILD)

test:
	@.ci/packages install build test
	@$(MAKE) -s -j$(JOBS) all $(UNITS)
	@set -e; for unit in $(UNITS); do $$unit; done
	LEARND_BUILD=$(BUILD) LEARND_SANITIZE=$(SANITIZE) $(PYTHON) -m pytest -q -rs -n $(JOBS) tests/e2e

test-system:
	@.ci/packages install build test system
	@$(MAKE) -s -j$(JOBS) all
	LEARND_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTHON) -m pytest -q -rs tests/system

bench:
	@.ci/packages install build test bench
	@$(MAKE) -s -j$(JOBS) all
	@set -e; for script in tests/bench/speed.py tests/bench/*_speed.py; do \
		LEARND_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTHON) $$script; done

accuracy:
	@.ci/packages install build test
	@$(MAKE) -s -j$(JOBS) $(BUILD)/learnd
	@LEARND_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTHON) tests/bench/accuracy.py

include $(wildcard client/*/rules.mk daemon/*/rules.mk tests/*/rules.mk) debian/install.mk

C_FILES = $(shell find daemon client proto tests -name '*.[ch]')

lint:
	@.ci/packages install build test lint
	@DIALECT='$(DIALECT)' .ci/lint

format:
	clang-format -i $(C_FILES)
	$(PYTHON) -m black -q -l 100 tests client/python

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
