/* Which of several fabrics serves a load for the least money. */
#ifndef LINKFIT_SIM_PLAN_BUYING_H
#define LINKFIT_SIM_PLAN_BUYING_H

#include "sim/plan/offers.h"
#include "sim/plan/plan.h"

typedef struct lf_quote lf_quote;
struct lf_quote {
    lf_offer offer;
    lf_plan *plan; /* of one cluster */
    int cluster_servers;
    double clusters; /* equal ones, with nothing between them */

    /* The rest only where the plan has a deployment. */
    lf_estimate tokens_ps_per_server;
    lf_estimate servers;       /* that the load needs, or that hold the question's devices */
    lf_estimate cost;          /* of a million output tokens: at the load, or else at full use */
    const lf_quote *rival;     /* the best of the options with a lower price, or NULL */
    double break_even_premium; /* over the rival's price, at which both cost the same */
};

typedef struct {
    const lf_question *question;
    GPtrArray *quotes;        /* lf_quote, in the order of the offers */
    const lf_quote *winner;   /* NULL where no option meets the limits */
    GPtrArray *uncertainties; /* sentences that name a measurement; any makes it inconclusive */
    GPtrArray *notes;
} lf_purchase;

/* Without a load, each option fills the question's devices. With one, those are the most that a
 * cluster may have, and each option takes as many clusters as the load needs. The question
 * and the offers must outlive the result. */
lf_purchase *lf_compare_offers(const lf_question *question, const lf_offer *offers, size_t count,
                               GError **error);
void lf_purchase_free(lf_purchase *purchase);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(lf_purchase, lf_purchase_free)

/* What one offer comes to, but for the comparison with the others. */
lf_quote *lf_quote_offer(const lf_question *question, const lf_offer *offer, GError **error);

static inline bool lf_quote_serves(const lf_quote *quote)
{
    return !quote->plan->excuse;
}

/* Of a million output tokens, at this rate of requests on one fully used cluster. */
double lf_quote_cost_at(const lf_quote *quote, double requests_ps);

#endif
