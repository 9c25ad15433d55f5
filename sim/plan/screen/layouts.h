/* The layouts of one replica that a plan searches. A pinned size only narrows them, so it can never
 * do better than the free search. */
#ifndef LINKFIT_SIM_PLAN_SCREEN_LAYOUTS_H
#define LINKFIT_SIM_PLAN_SCREEN_LAYOUTS_H

#include "sim/plan/question.h"

enum { LF_MOST_STAGES = 16 };

/* An array of lf_layout: those of exactly `devices`, where a server has `server`. */
GArray *lf_replica_layouts(const lf_question *question, int devices, int server);

#endif
