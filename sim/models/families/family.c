#include "sim/models/families/family.h"

const lf_family *const lf_families[] = {
    &lf_qwen3_family, &lf_qwen3_moe_family, &lf_deepseek_v3_family,
    &lf_qwen2_family, &lf_llama_family,     NULL,
};
