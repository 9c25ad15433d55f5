/* The time of each algorithm's steps, without the static cost. `bytes` is the whole buffer: for an
 * all-gather, all the shards together. */
#ifndef LINKFIT_SIM_NETWORK_FABRIC_ALGORITHMS_H
#define LINKFIT_SIM_NETWORK_FABRIC_ALGORITHMS_H

#include "sim/network/fabric/members.h"

/* Below this size an MPI sender goes on without waiting for its message to arrive. */
enum { LF_EAGER_LIMIT_BYTES = 65536 };

/* Takes what each rank passes in. */
double lf_library_seconds(const lf_members *members, lf_op op, double input_bytes);
/* Each member sends `bytes` to the next. */
double lf_shift_seconds(const lf_members *members, double bytes);
double lf_ring_seconds(const lf_members *members, lf_op op, double bytes);
double lf_hierarchical_seconds(const lf_members *members, lf_op op, double bytes);
double lf_doubling_seconds(const lf_members *members, lf_op op, double bytes);
double lf_pairwise_seconds(const lf_members *members, double bytes);

#endif
