/* Printing that commands share. Results go to standard output, warnings to standard error. */
#ifndef LINKFIT_CLI_PRINT_COMMON_H
#define LINKFIT_CLI_PRINT_COMMON_H

#include "profiles/parameters.h"
#include "reports/json/origin.h"

void lf_print_json(const json_t *json);
void lf_warn(const char *format, ...) G_GNUC_PRINTF(1, 2);
void lf_warn_all(const GPtrArray *warnings);

/* "LABEL: NAME, origin", for every result that rests on a profile. */
void lf_print_origin(const char *label, const lf_profile *profile);
/* Nominal beside fitted, with interval and source. */
void lf_print_parameters(const lf_profile *profile, lf_detail detail);
/* The origin, the grid and the links' parameters. */
void lf_print_profile(const lf_profile *profile);

#endif
