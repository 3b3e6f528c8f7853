DASHBOARD := $(wildcard daemon/http/dashboard/*)

# The assembler reads these files, unseen by the compiler's dependencies and by LTO.
$(BUILD)/obj/daemon/http/assets.o: $(DASHBOARD) $(wildcard /usr/share/javascript/chart.js/chart.min.js)
$(BUILD)/obj/daemon/http/assets.o: COMPILE += -fno-lto

.PHONY: lint-dashboard screenshot

lint-dashboard:
	tsc --project daemon/http/dashboard

screenshot:
	@.ci/packages install build test system
	@$(MAKE) -s -j$(JOBS) $(BUILD)/learnd
	LEARND_BUILD=$(BUILD) PYTHONPATH=tests/e2e $(PYTHON) tests/system/screenshot.py
