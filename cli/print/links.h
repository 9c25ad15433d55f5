/* The result of `linkfit links` as text. */
#ifndef LINKFIT_CLI_PRINT_LINKS_H
#define LINKFIT_CLI_PRINT_LINKS_H

#include "health/links/diagnosis.h"

void lf_print_links(const lf_diagnosis *diagnosis);

#endif
