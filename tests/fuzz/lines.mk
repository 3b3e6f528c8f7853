FUZZ_QUICK_lines := 50000
SEEDS_lines := tests/fuzz/lines
