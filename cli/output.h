/* Printing that commands share. Results go to standard output, warnings to standard error. */
#ifndef LINKFIT_CLI_OUTPUT_H
#define LINKFIT_CLI_OUTPUT_H

#include "profiles/profile.h"

void lf_print_json(const json_t *json);
void lf_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
void lf_warn_all(const GPtrArray *warnings);

/* Every result that rests on a profile says so with one of these. The first prints
 * "LABEL: NAME, origin"; the second sets "device", "origin", "stand_in" and "measured_on". */
void lf_print_origin(const char *label, const lf_profile *profile);
void lf_add_origin(json_t *result, const lf_profile *profile);
/* Nominal beside fitted, with interval and source; with `device`, compute and memory too. */
void lf_print_parameters(const lf_profile *profile, bool device);
/* The origin, the grid and the link figures. */
void lf_print_profile(const lf_profile *profile);

#endif
