$(BUILD)/verdict-study: $(call objects,tests/verdicts/study.c tests/support/noisy_fabric.c) $(LIBRARY)
	$(call show,LD)$(CC) $(LINK_FLAGS) $^ $(LIBS) -o $@

TEST_PROGRAMS += $(BUILD)/verdict-study
