# make soak      the tests of faults and load at full size, and ThreadSanitizer; prints the figures

FAULTS := $(call objects,$(wildcard tests/faults/*.c))
ALLOCATORS := malloc calloc realloc aligned_alloc
SOAKED := $(patsubst %,tests/e2e/test_%.py,kills faults load replay fleet declared_models mqtt plant)
THREADED := $(patsubst %,tests/e2e/test_%.py,kills faults load durability versions transfer \
	fleet templates http logs reload)

.PHONY: faulty soak soak-long soak-threads soak-scaling

# msgpack-c has no hook for an allocator, but the linker can wrap the calls in its archive.
$(BUILD)/learnd-faulty: $(FAULTS) $(PROGRAM) $(SERVER) $(LEARN) $(PROTO)
	$(LINK) -o $@ $^ $(ALLOCATORS:%=-Wl,--wrap=%) \
		-Wl,-Bstatic $(shell pkg-config --libs $(MSGPACK)) -Wl,-Bdynamic $(DAEMON_LIBS)

faulty:
	@.ci/packages install build test
	@$(MAKE) -s -j$(JOBS) all $(BUILD)/learnd-faulty

test: faulty

soak: soak-long soak-scaling soak-threads

soak-long: faulty
	LEARND_SOAK=1 LEARND_BUILD=$(BUILD) LEARND_SANITIZE=$(SANITIZE) \
		$(PYTHON) -m pytest -q -s $(SOAKED)

soak-scaling: faulty
	LEARND_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTHON) tests/bench/scaling.py

soak-threads:
	@$(MAKE) -s faulty SANITIZE=thread BUILD=build/thread
	TSAN_OPTIONS=halt_on_error=1 LEARND_BUILD=build/thread LEARND_SANITIZE=thread \
		$(PYTHON) -m pytest -q $(THREADED)
