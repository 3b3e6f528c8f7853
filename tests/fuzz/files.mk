FUZZ_QUICK_files := 1500
SEEDS_files := tests/fuzz/files

$(BUILD)/fuzz-files: $(call objects,$(addprefix client/learnctl/,account.c cell.c column.c columns.c \
	csv.c date.c decoder.c format.c glimpse.c jsonl.c layout.c libsvm.c lines.c notation.c numeral.c \
	pairs.c preview.c roles.c samples.c show.c source.c table.c))
