$(BUILD)/verdict-study: $(call objects,$(wildcard tests/verdicts/*.c tests/support/noisy_*.c)) $(LIBRARY)
	$(call show,LD)$(CC) $(LINK_FLAGS) $^ $(LIBS) -o $@

TEST_PROGRAMS += $(BUILD)/verdict-study
