#include "runs/op.h"

#define NAME(op, name, ...) [LF_OP_##op] = name,
#define TRAITS(op, name, ...) [LF_OP_##op] = {__VA_ARGS__},

const char *const lf_op_names[LF_OP_COUNT + 1] = {LF_OPS(NAME)};
const lf_op_traits lf_ops[LF_OP_COUNT] = {LF_OPS(TRAITS)};

const char *const lf_method_names[] = {"unstated", "isolated", "back_to_back", NULL};
const char *const lf_mode_names[] = {"unstated", "graph", "eager", NULL};
const char *const lf_algorithm_names[] = {"library",      "ring", "doubling",
                                          "hierarchical", "auto", NULL};
