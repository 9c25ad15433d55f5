#include "sim/plan/buying.h"

static const double ROUNDING = 1 + 1e-9;

/* On a tie the lower price wins, and then the earlier offer. */
static bool beats(const lf_quote *quote, const lf_quote *other)
{
    if (!lf_quote_serves(quote)) {
        return false;
    }
    if (!other || quote->cost.value * ROUNDING < other->cost.value) {
        return true;
    }
    return quote->cost.value <= other->cost.value * ROUNDING &&
           quote->offer.price < other->offer.price;
}

static void find_rival(lf_quote *quote, const GPtrArray *quotes)
{
    for (guint i = 0; i < quotes->len && lf_quote_serves(quote); i++) {
        const lf_quote *other = quotes->pdata[i];
        bool plainer = other->offer.price < quote->offer.price || other->offer.isolated;
        if (other != quote && !quote->offer.isolated && plainer && beats(other, quote->rival)) {
            quote->rival = other;
        }
    }
    if (quote->rival) {
        double price = quote->offer.price * quote->rival->cost.value / quote->cost.value;
        quote->break_even_premium = price / quote->rival->offer.price - 1;
    }
}

/* Two options that run one deployment on the same figures move together, whatever the interval. */
static bool are_twins(const lf_quote *a, const lf_quote *b)
{
    double ratio = a->tokens_ps_per_server.value / b->tokens_ps_per_server.value;
    return ratio <= ROUNDING && 1 / ratio <= ROUNDING &&
           lf_same_layouts(&a->plan->best.candidate.deployment,
                           &b->plan->best.candidate.deployment);
}

static void note_overlap(const lf_quote *winner, const lf_quote *other, GPtrArray *notes)
{
    bool exact = winner->cost.high <= winner->cost.low && other->cost.high <= other->cost.low;
    if (exact || other->cost.low > winner->cost.high || are_twins(winner, other)) {
        return;
    }
    const lf_quote *vaguer =
        winner->cost.high / winner->cost.low > other->cost.high / other->cost.low ? winner : other;
    g_autofree char *tiers = lf_plan_tier_names(vaguer->plan, vaguer->plan->assessment.uses_tier);
    lf_note(notes,
            "The intervals of %s and %s overlap. That of %s is the wider: calibrate it with more "
            "launches on %d devices, which measures %s at the size in use.",
            winner->offer.name, other->offer.name, vaguer->offer.name,
            vaguer->plan->question.devices, *tiers ? tiers : "compute and memory");
}

/* A loser's unmeasured links count as the winner's do: they may be faster than was assumed. */
static void judge(lf_purchase *purchase)
{
    const lf_quote *winner = purchase->winner;
    lf_plan_note_unmeasured(winner->plan, winner->offer.name, purchase->uncertainties);
    lf_plan_note_limits(winner->plan, purchase->notes);
    for (guint i = 0; i < purchase->quotes->len; i++) {
        const lf_quote *other = purchase->quotes->pdata[i];
        if (other != winner && lf_quote_serves(other)) {
            note_overlap(winner, other, purchase->uncertainties);
            lf_plan_note_unmeasured(other->plan, other->offer.name, purchase->uncertainties);
        }
    }
}

static void note_small_grid(const lf_offer *offer, const lf_question *question, GPtrArray *notes)
{
    int ranks = lf_grid_ranks(&offer->profile->grid);
    if (!offer->isolated && ranks < question->devices) {
        lf_note(notes, "The grid of %s has %d devices, so no cluster of it is larger.", offer->name,
                ranks);
    }
}

static void free_quote(gpointer quote)
{
    lf_plan_free(((lf_quote *)quote)->plan);
    g_free(quote);
}

lf_purchase *lf_compare_offers(const lf_question *question, const lf_offer *offers, size_t count,
                               GError **error)
{
    g_autoptr(lf_purchase) purchase = g_new(lf_purchase, 1);
    *purchase = (lf_purchase){.question = question,
                              .quotes = g_ptr_array_new_with_free_func(free_quote),
                              .uncertainties = lf_notes_new(),
                              .notes = lf_notes_new()};
    for (size_t i = 0; i < count; i++) {
        lf_quote *quote = lf_quote_offer(question, &offers[i], error);
        if (!quote) {
            g_prefix_error(error, "%s: ", offers[i].name);
            return NULL;
        }
        g_ptr_array_add(purchase->quotes, quote);
        note_small_grid(&offers[i], question, purchase->notes);
        if (beats(quote, purchase->winner)) {
            purchase->winner = quote;
        }
    }
    for (size_t i = 0; i < count; i++) {
        find_rival(purchase->quotes->pdata[i], purchase->quotes);
    }
    if (purchase->winner) {
        judge(purchase);
    }
    return g_steal_pointer(&purchase);
}

void lf_purchase_free(lf_purchase *purchase)
{
    if (purchase) {
        g_ptr_array_unref(purchase->quotes);
        g_ptr_array_unref(purchase->uncertainties);
        g_ptr_array_unref(purchase->notes);
        g_free(purchase);
    }
}
