/* A man page from the table that also parses the options. */
#ifndef LINKFIT_CORE_OPTIONS_MANUAL_H
#define LINKFIT_CORE_OPTIONS_MANUAL_H

#include "core/options/options.h"

/* In roff. `program` goes before the usage's name, and may be NULL. */
char *lf_usage_manual(const lf_usage *usage, const char *program);

#endif
