/* What `linkfit validate` prints. */
#ifndef LINKFIT_CLI_VALIDATE_OUTPUT_H
#define LINKFIT_CLI_VALIDATE_OUTPUT_H

#include "fit/serving/adjust.h"

typedef struct {
    const lf_profile *profile;
    const GArray *cases;
    const GArray *predicted_s;
    const lf_adjustment *adjustment; /* NULL without --fit */
} lf_validation;

void lf_print_validation(const lf_validation *validation);
json_t *lf_validation_to_json(const lf_validation *validation);

#endif
