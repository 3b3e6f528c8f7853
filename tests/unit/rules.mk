# This test makes allocations fail.
$(BUILD)/tests/test_starvation: LINK += $(ALLOCATORS:%=-Wl,--wrap=%)
