TEST_PROGRAMS += $(BUILD)/tests/verbs/faults.so

# Preloaded, so it is built without the sanitizers, whose runtime belongs to the program.
$(BUILD)/tests/verbs/faults.so: tests/verbs/faults.c | packages-bench
	@mkdir -p $(@D)
	$(call show,LD)$(CC) -std=c11 -D_GNU_SOURCE $(WARNINGS) $(CFLAGS) -shared -fPIC $< -ldl -o $@
