# make fuzz                                   a short seeded run of every harness
# make fuzz ONLY="profile log" RUNS=1000000   a longer one of some
FUZZ := build/fuzz
FUZZ_CC ?= clang
FUZZ_FLAGS := -O1 -g -fsanitize=address,undefined,float-cast-overflow -fno-sanitize-recover=all
FUZZ_NAMES := $(patsubst tests/fuzz/fuzz_%.c,%,$(wildcard tests/fuzz/fuzz_*.c))
FUZZ_SOURCES := $(call sources,core runs profiles sim fit health) $(BUILD)/generated/embedded_files.c \
    bench/algorithms.c bench/facts.c bench/options.c bench/settings.c \
    $(call sources,bench/plan bench/rank_table) \
    bench/measure/journal.c bench/measure/rows.c bench/transport/verbs/settings.c \
    bench/transport/verbs/topology.c tests/fuzz/bench.c
# The bench's headers name MPI's types; none of these sources calls it.
FUZZ_MPI = $(eval FUZZ_MPI := $$(filter -I%,$$(shell $(MPICC) -show)))$(FUZZ_MPI)

fuzz: $(addprefix fuzz-,$(or $(ONLY),$(FUZZ_NAMES)))

fuzz-%: $(FUZZ)/fuzz_% FORCE
	@RUNS=$(RUNS) SEED=$(SEED) tests/fuzz/run.sh $<

$(FUZZ)/obj/%.o: %.c | $(ROWS) packages-core packages-bench packages-fuzz
	@mkdir -p $(@D)
	$(call show,CC)$(FUZZ_CC) $(filter-out $(WARNINGS),$(SOURCE_FLAGS)) $(FUZZ_MPI) $(FUZZ_FLAGS) \
	    -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ)/library.a: $(FUZZ_SOURCES:%.c=$(FUZZ)/obj/%.o)
	@rm -f $@
	$(call show,AR)$(AR) qcs $@ $^

$(FUZZ)/fuzz_%: $(addprefix $(FUZZ)/obj/tests/fuzz/,fuzz_%.o harness.o mutator.o) $(FUZZ)/library.a
	$(call show,LD)$(FUZZ_CC) $(FUZZ_FLAGS) -fsanitize=fuzzer $^ $(LIBS) -o $@

-include $(shell find $(FUZZ)/obj -name '*.d' 2>/dev/null)
