FUZZ_QUICK_mqtt := 30000
SEEDS_mqtt := tests/fuzz/mqtt
