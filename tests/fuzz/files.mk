FUZZ_QUICK_files := 1500
SEEDS_files := tests/fuzz/files

$(BUILD)/fuzz-files: $(call objects,$(wildcard client/learnctl/read/*.c) client/learnctl/show.c)
