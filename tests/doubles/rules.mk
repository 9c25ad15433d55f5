# Test doubles of the accelerator libraries. A test chooses among the folders with
# LD_LIBRARY_PATH; all of them share one device, in libdouble.so.

DOUBLES := $(BUILD)/tests/doubles
DOUBLE_CORE := $(DOUBLES)/libdouble.so
double_objects = $(call objects,$(1:%=tests/doubles/%.c))

DOUBLE_LIBRARIES := $(addprefix $(DOUBLES)/, \
    acl/libacl_rt.so acl-8.1/libascendcl.so \
    hccl/libhccl.so hccl-incomplete/libhccl.so \
    aclnn/libopapi.so aclnn-8.1/libopapi.so \
    cuda/libcudart.so.12 cuda/libnccl.so.2 cuda/libcublas.so.12 nccl-incomplete/libnccl.so.2)

$(DOUBLES)/acl/libacl_rt.so: $(call double_objects,ascend/acl ascend/acl_recent)
$(DOUBLES)/acl-8.1/libascendcl.so: $(call double_objects,ascend/acl)
$(filter %/libhccl.so,$(DOUBLE_LIBRARIES)): $(call double_objects,ascend/hccl)
$(filter %/libopapi.so,$(DOUBLE_LIBRARIES)): $(call double_objects,ascend/aclnn ascend/moe)
$(DOUBLES)/cuda/libcudart.so.12: $(call double_objects,cuda/cudart)
$(filter %/libnccl.so.2,$(DOUBLE_LIBRARIES)): $(call double_objects,cuda/nccl)
$(DOUBLES)/cuda/libcublas.so.12: $(call double_objects,cuda/cublas)

$(DOUBLES)/hccl-incomplete/libhccl.so: private HIDDEN := HcclAlltoAll
$(DOUBLES)/aclnn-8.1/libopapi.so: private HIDDEN := aclnn*WeightNz* aclnnMoe*
$(DOUBLES)/nccl-incomplete/libnccl.so.2: private HIDDEN := ncclSend

$(BUILD)/obj/tests/doubles/%.o: private COMPILE_FLAGS += -fPIC

$(DOUBLE_CORE): $(call objects,$(wildcard tests/doubles/*.c))
	@mkdir -p $(@D)
	$(call show,LD)$(CC) -shared $(LINK_FLAGS) -Wl,-soname,$(@F) $^ $(LIBS) -pthread -o $@

$(DOUBLE_LIBRARIES): $(DOUBLE_CORE)
	@mkdir -p $(@D)
	@echo '{ global: *; $(if $(HIDDEN),local: $(HIDDEN:%=%;)) };' >$@.map
	$(call show,LD)$(CC) -shared $(LINK_FLAGS) -Wl,-rpath,$(abspath $(DOUBLES)),--version-script,$@.map \
	    $(filter %.o,$^) $(DOUBLE_CORE) $(LIBS) -o $@

.PHONY: doubles
doubles: $(DOUBLE_LIBRARIES)
TEST_PROGRAMS += $(DOUBLE_LIBRARIES)
