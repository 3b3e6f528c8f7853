DASHBOARD := $(wildcard daemon/http/dashboard/*)

# The assembler reads these files, unseen by the compiler's dependencies and by LTO.
$(BUILD)/obj/daemon/http/assets.o: $(DASHBOARD) $(wildcard /usr/share/javascript/chart.js/chart.min.js)
$(BUILD)/obj/daemon/http/assets.o: COMPILE += -fno-lto

.PHONY: lint-dashboard

lint-dashboard:
	tsc --project daemon/http/dashboard
