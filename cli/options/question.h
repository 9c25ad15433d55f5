/* The options that say what `plan` searches for, and which fabrics it compares by cost. */
#ifndef LINKFIT_CLI_OPTIONS_QUESTION_H
#define LINKFIT_CLI_OPTIONS_QUESTION_H

#include "core/options/options.h"
#include "sim/plan/offers.h"
#include "sim/plan/question.h"

extern const lf_option lf_question_options[];
/* For a command with those, lf_load_options, lf_acceptance_option, the tables of
 * lf_read_serving_settings, and MODEL as its operand. The caller frees the trace, if there is one.
 */
bool lf_read_question(const lf_arguments *arguments, lf_question *question, lf_trace **trace,
                      GError **error);
/* The words that the user gave of the tables of lf_read_serving_settings. */
GStrv lf_given_settings(const lf_arguments *arguments);

extern const lf_option lf_offer_options[];
/* For a command that also has --device, and at least one --offer. */
GArray *lf_read_offers(const lf_arguments *arguments, GError **error);

#endif
