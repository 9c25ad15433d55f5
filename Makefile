# make            build/linkfit and build/linkfit-bench
# make deps       install the packages that they need (Debian; as root or with sudo)
# make run        calibrate this machine for a small model, into build/run/
# make rehearse   calibrate a simulated 32-die fabric, into build/rehearse/
# make test       the quick tests; SANITIZE=1 runs them under AddressSanitizer and UBSan
# make test-all   those and the slow ones, which `make test-slow` runs alone
# make lint, format, fuzz, benchmark, install, uninstall, dist, deb, clean
#
# V=1 prints each command in full. Building and installing only name the packages that are
# missing; the goals in SELF_SUFFICIENT install them, unless INSTALL_PACKAGES=no.

VERSION := $(shell sed -n 's/.*LF_VERSION "\(.*\)"/\1/p' core/version.h)
PREFIX ?= /usr/local
MPICC ?= mpicc
SMPICC ?= smpicc
PKG_CONFIG ?= pkg-config
CFLAGS ?= -O2 -g
export INSTALL_PACKAGES PKG_CONFIG MPICC

ifeq ($(SANITIZE),1)
BUILD ?= build/sanitize
SANITIZERS := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer
endif
BUILD ?= build

SELF_SUFFICIENT := deps run rehearse test test-slow test-all lint format fuzz benchmark

# Goes before a command: $(call show,CC) prints "CC target" in its place. `make -s` prints neither.
ifneq ($(V),1)
show = @$(if $(findstring s,$(firstword -$(MAKEFLAGS))),,printf '  %-7s %s\n' $(1) $@;)
endif

WARNINGS := -Wall -Wextra -Wpedantic -Wshadow -Wconversion -Wformat=2 -Wundef -Wvla \
    -Wstrict-prototypes -Wmissing-prototypes -Wwrite-strings $(if $(WERROR),-Werror)

MODULES := glib-2.0 jansson gsl icu-uc
# Asked once, and only when first used: by then the packages are installed.
DEP_CFLAGS = $(eval DEP_CFLAGS := $$(patsubst -I%,-isystem %, \
    $$(shell $(PKG_CONFIG) --cflags $(MODULES))))$(DEP_CFLAGS)
LIBS = $(eval LIBS := $$(shell $(PKG_CONFIG) --libs $(MODULES)) -lm)$(LIBS)
BENCH_LIBS = $(LIBS) -libverbs -ldl -pthread
SOURCE_FLAGS = -std=c11 -D_GNU_SOURCE -I. -I$(BUILD)/generated $(DEP_CFLAGS) $(CPPFLAGS) $(WARNINGS)
COMPILE_FLAGS = $(SOURCE_FLAGS) $(CFLAGS) $(SANITIZERS)
LINK_FLAGS = $(CFLAGS) $(SANITIZERS) $(LDFLAGS) -Wl,--as-needed

sources = $(sort $(shell find $(wildcard $(1)) /dev/null -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))

LIBRARY_SOURCES := $(call sources,core runs profiles sim fit health reports)
CLI_SOURCES := $(call sources,cli)
BENCH_SOURCES := $(call sources,bench)
SUPPORT_SOURCES := $(call sources,tests/support)
EMBEDDED := $(sort $(wildcard */builtin/* */*/builtin/*))
LIBRARY := $(BUILD)/liblinkfit.a
ROWS := $(BUILD)/generated/command_rows.h $(BUILD)/generated/transport_rows.h

UNIT_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/test_*.c tests/unit/slow/test_*.c)))
BENCH_TESTS := $(patsubst %.c,$(BUILD)/%,$(sort $(wildcard tests/unit/bench/test_*.c)))
TEST_PROGRAMS := $(UNIT_TESTS) $(BENCH_TESTS) $(BUILD)/linkfit-bench-smpi

.PHONY: all $(SELF_SUFFICIENT) test-programs unit-tests manual install uninstall dist deb clean FORCE
.SECONDARY:
.DELETE_ON_ERROR:

all: $(BUILD)/linkfit $(BUILD)/linkfit-bench

deps:
	@ci/project/install-packages.sh $(or $(FOR),core bench run)

packages-%: FORCE
	@ci/project/install-packages.sh $(if $(filter $(SELF_SUFFICIENT),$(MAKECMDGOALS)),,--check) $*

# Generated sources. Each is rewritten only when its text changes.

update = @mkdir -p $(@D); $(1) >$@.new && { cmp -s $@.new $@ && rm $@.new || mv $@.new $@; }
rows = for row in $(sort $(1)); do echo "LF_ROW($$row)"; done

$(BUILD)/generated/command_rows.h: FORCE
	$(call update,$(call rows,$(patsubst cli/commands/%.c,%,$(wildcard cli/commands/*.c))))

$(BUILD)/generated/transport_rows.h: FORCE
	$(call update,$(call rows,$(patsubst bench/transport/%_transport.c,%, \
	    $(wildcard bench/transport/*_transport.c))))

$(BUILD)/generated/embedded_files.c: FORCE
	$(call update,ci/project/embed.sh $(EMBEDDED))

# Programs

$(BUILD)/obj/%.o: %.c | $(ROWS) packages-core
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(COMPILE_FLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/bench/%.o $(BUILD)/obj/tests/unit/bench/%.o: private override CC = $(MPICC)
$(call objects,$(BENCH_SOURCES)) $(BENCH_TESTS:$(BUILD)/%=$(BUILD)/obj/%.o): | packages-bench
$(call objects,$(SUPPORT_SOURCES)) $(UNIT_TESTS:$(BUILD)/%=$(BUILD)/obj/%.o): | packages-unit

$(BUILD)/obj/embedded_files.o: $(BUILD)/generated/embedded_files.c | packages-core
	@mkdir -p $(@D)
	$(call show,CC)$(CC) $(COMPILE_FLAGS) -Wno-overlength-strings -c $< -o $@

$(LIBRARY): $(call objects,$(LIBRARY_SOURCES)) $(BUILD)/obj/embedded_files.o
	@rm -f $@
	$(call show,AR)$(AR) qcs $@ $^

$(BUILD)/linkfit: $(call objects,$(CLI_SOURCES)) $(LIBRARY)
	$(call show,LD)$(CC) $(LINK_FLAGS) $^ $(LIBS) -o $@

$(BUILD)/linkfit-bench: $(call objects,$(BENCH_SOURCES)) $(LIBRARY)
	$(call show,LD)$(MPICC) $(LINK_FLAGS) $^ $(BENCH_LIBS) -o $@

# smpicc makes a shared object and replaces malloc and the clock, so it needs objects of its
# own. SimGrid switches stacks, which the sanitizers cannot follow, so their build shares these.
SMPI := $(BUILD:%/sanitize=%)/smpi
smpi_objects = $(patsubst %.c,$(SMPI)/%.o,$(1))

$(SMPI)/%.o: %.c | $(ROWS) packages-core packages-bench packages-simgrid
	@mkdir -p $(@D)
	$(call show,CC)$(SMPICC) -isystem /usr/include/smpi $(SOURCE_FLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(SMPI)/library.a: $(call smpi_objects,$(call sources,core runs profiles) \
    $(BUILD)/generated/embedded_files.c)
	@rm -f $@
	$(call show,AR)$(AR) qcs $@ $^
$(call smpi_objects,$(BUILD)/generated/embedded_files.c): WARNINGS += -Wno-overlength-strings

# SimGrid loads one copy of the program for every rank, so it is stripped.
$(BUILD)/linkfit-bench-smpi: $(call smpi_objects,$(BENCH_SOURCES) tests/beds/smpi-nodes.c) \
    $(SMPI)/library.a
	$(call show,LD)$(SMPICC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,--strip-debug $^ $(BENCH_LIBS) -o $@

run: all packages-run
	$(BUILD)/linkfit calibrate -np 4 --budget 30s --model Qwen/Qwen3-1.7B --num-devices 2 --tp-size 2 \
	    --force -o $(BUILD)/run

rehearse: $(BUILD)/linkfit $(BUILD)/linkfit-bench-smpi packages-run
	BUILD=$(abspath $(BUILD)) tests/beds/rehearse.sh $(BUILD)/rehearse

# Tests

$(UNIT_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o $(call objects,$(SUPPORT_SOURCES)) $(LIBRARY)
	@mkdir -p $(@D)
	$(call show,LD)$(CC) $(LINK_FLAGS) $^ $(LIBS) -lcmocka -o $@

$(BENCH_TESTS): $(BUILD)/%: $(BUILD)/obj/%.o \
    $(call objects,$(SUPPORT_SOURCES) $(filter-out bench/main.c,$(BENCH_SOURCES))) $(LIBRARY)
	@mkdir -p $(@D)
	$(call show,LD)$(MPICC) $(LINK_FLAGS) $^ $(BENCH_LIBS) -lcmocka -o $@

-include $(wildcard tests/*/rules.mk)

unit-tests: $(UNIT_TESTS)
test-programs: all $(TEST_PROGRAMS)

test-slow test-all: packages-guest
test test-slow test-all: packages-test test-programs
	@BUILD=$(abspath $(BUILD)) SANITIZE=$(SANITIZE) ci/project/run-tests.sh \
	    $(or $(filter slow all,$(@:test-%=%)),quick) $(UNIT_TESTS) $(BENCH_TESTS) tests/system/*.bats

benchmark: packages-test packages-guest packages-benchmark test-programs
	@status=0; for script in $(or $(ONLY:%=tests/perf/%.sh),$(wildcard tests/perf/*.sh)); do \
	    echo "== $$script"; BUILD=$(abspath $(BUILD)) $$script || status=1; done; exit $$status

lint: $(ROWS) packages-core packages-bench packages-unit packages-simgrid packages-lint
	@SOURCE_FLAGS='$(SOURCE_FLAGS)' ci/project/lint.sh check $(FILES)

format: packages-lint
	@ci/project/lint.sh format $(FILES)

# Packages

manual: all
	$(call show,GEN)$(BUILD)/linkfit manual -o $(BUILD)/share && \
	    $(BUILD)/linkfit-bench --manual >$(BUILD)/share/man/man1/linkfit-bench.1

install: manual
	@ci/project/install.sh install $(BUILD) "$(DESTDIR)$(PREFIX)"

uninstall:
	@ci/project/install.sh uninstall $(BUILD) "$(DESTDIR)$(PREFIX)"

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=linkfit-$(VERSION)/ -o $(BUILD)/linkfit-$(VERSION).tar.gz HEAD

deb: manual packages-deb
	ci/project/build-deb.sh $(BUILD) $(VERSION)

clean:
	rm -rf build

-include $(shell find $(BUILD)/obj $(SMPI) -name '*.d' 2>/dev/null)
