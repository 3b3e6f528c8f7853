# make fuzz        each libFuzzer target for FUZZ_SECONDS; FUZZERS=import runs only that one
# make fuzz-quick  each for a fixed seed and number of runs
#
# A finding's input is left in build/fuzz/; give it to the target's program there to see it again.

FUZZERS ?= $(filter-out sow,$(basename $(notdir $(wildcard tests/fuzz/*.c))))
FUZZ_SECONDS ?= 600
FUZZ := build/fuzz

FUZZ_QUICK_frame := 50000
FUZZ_QUICK_arguments := 600
FUZZ_QUICK_http := 10000
FUZZ_QUICK_import := 1200

# A target may bring its own count, objects and seeds (as SEEDS_name, a folder) in NAME.mk.
include $(wildcard $(addsuffix .mk,$(basename $(wildcard tests/fuzz/*.c))))
seeds_of = $(or $(SEEDS_$(1)),$(FUZZ)/seeds/$(1))

# No input is larger than 64 KiB, so none has a reason to allocate 32 MiB at once.
fuzz_with = $(FUZZ)/fuzz-$(1) -dict=$(FUZZ)/seeds/dictionary -artifact_prefix=$(FUZZ)/$(1)- \
	-malloc_limit_mb=32 -timeout=60 -close_fd_mask=2 -print_final_stats=1

.PHONY: fuzz fuzz-quick fuzz-build fuzz-programs

fuzz: fuzz-build
	$(foreach name,$(FUZZERS),mkdir -p $(FUZZ)/corpus/$(name) && $(call fuzz_with,$(name)) \
		-max_total_time=$(FUZZ_SECONDS) $(FUZZ)/corpus/$(name) $(call seeds_of,$(name)) &&) true

fuzz-quick: fuzz-build
	@set -e; $(foreach name,$(FUZZERS),rm -rf $(FUZZ)/quick; mkdir $(FUZZ)/quick; \
		$(call fuzz_with,$(name)) -seed=1 -runs=$(FUZZ_QUICK_$(name)) -reload=0 $(FUZZ)/quick \
		$(call seeds_of,$(name)) 2>$(FUZZ)/quick.log || { cat $(FUZZ)/quick.log; exit 1; }; \
		echo "fuzz $(name): $$(grep DONE $(FUZZ)/quick.log)";)

fuzz-build:
	@.ci/packages install build test fuzz
	@$(MAKE) -s -j$(JOBS) BUILD=$(FUZZ) CC=clang SANITIZE=address,undefined \
		CFLAGS='-O1 -g -fsanitize=fuzzer-no-link' fuzz-programs

# The rest is for that inner make.
FUZZ_OBJECTS := $(call objects,$(wildcard tests/fuzz/support/*.c)) $(SERVER) $(LEARN) $(PROTO)

fuzz-programs: $(FUZZERS:%=$(BUILD)/fuzz-%) $(BUILD)/seeds/dictionary

$(BUILD)/fuzz-%: $(BUILD)/obj/tests/fuzz/%.o $(FUZZ_OBJECTS)
	$(LINK) -fsanitize=fuzzer -o $@ $^ $(DAEMON_LIBS) $(LEARNCTL_LIBS)

$(BUILD)/sow: $(BUILD)/obj/tests/fuzz/sow.o $(FUZZ_OBJECTS)
	$(LINK) -o $@ $^ $(DAEMON_LIBS)

$(BUILD)/seeds/dictionary: tests/fuzz/seeds.py tests/e2e/harness.py $(BUILD)/sow
	rm -rf $(@D)
	PYTHONPATH=tests/e2e $(PYTHON) $< $(BUILD)/sow $(@D)
