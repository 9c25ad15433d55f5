$(BUILD)/smpi-collectives: $(call smpi_objects,tests/beds/smpi-collectives.c bench/algorithms.c) \
    $(SMPI)/library.a
	$(call show,LD)$(SMPICC) $(CFLAGS) $(LDFLAGS) -Wl,--as-needed,--strip-debug $^ $(LIBS) -o $@

TEST_PROGRAMS += $(BUILD)/smpi-collectives
