/* The study of `linkfit history` and `linkfit check`. */
#include "tests/support/noisy_nights.h"
#include "tests/verdicts/study.h"

#include <stdio.h>

enum { STOCK_NIGHTS = 500, CREEP_DEADLINE = 18, STEP_NIGHT = 12, NIGHTS_BEFORE_CHECK = 10 };

/* Shares of the trials, each of which looks at the history every night. */
typedef struct {
    double any_drift;
    double stable_at_end;
    double as_planted; /* the one change listed at the end is of the planted kind, tier and night */
} month_rates;

static bool is_as_planted(const lf_history *history, const planted_history *plan)
{
    if (plan->step == 0 && plan->creep == 0) {
        return history->changes->len == 0;
    }
    if (history->changes->len != 1) {
        return false;
    }
    const lf_change *change = &g_array_index(history->changes, lf_change, 0);
    return lf_check_at(history->drift->checks, change->check)->shape.tier == plan->tier &&
           (plan->creep > 0 ? change->kind == LF_CHANGE_CREEP
                            : change->kind == LF_CHANGE_STEP &&
                                  change->since == history->nights->pdata[plan->step_on - 1]);
}

static month_rates study_months(study *state, const char *name, const GPtrArray *stock,
                                planted_history plan, int length)
{
    month_rates counts = {0};
    for (int trial = 0; trial < state->trials; trial++) {
        g_autoptr(lf_nights) nights = lf_nights_new();
        bool drifted = false;
        plan.tier = trial % 3;
        for (int night = 1; night <= length; night++) {
            add_night(nights, stock, &plan, state->random);
            if (drifted && night < length) {
                continue;
            }
            g_autoptr(lf_history) history = lf_judge_history(nights, &LF_DRIFT_DEFAULTS);
            drifted = drifted || history->drift->verdict == LF_VERDICT_DRIFT;
            counts.stable_at_end += night == length && history->drift->verdict == LF_VERDICT_STABLE;
            counts.as_planted += night == length && is_as_planted(history, &plan);
        }
        counts.any_drift += drifted;
    }
    month_rates rates = {counts.any_drift / state->trials, counts.stable_at_end / state->trials,
                         counts.as_planted / state->trials};
    printf("  %-46s %12s %14s %12s\n", name, lf_format_percent(rates.any_drift).text,
           lf_format_percent(rates.stable_at_end).text, lf_format_percent(rates.as_planted).text);
    return rates;
}

static void study_targets(study *state, const char *title, noisy_sweep sweep)
{
    printf("%s\n", title);
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS, state->random);
    month_rates same =
        study_months(state, "30 unchanged nights", stock, (planted_history){0}, LF_NIGHTS_A_MONTH);
    require(state, same.any_drift <= 0.01, "drift in at most 1% of months");
    require(state, same.stable_at_end >= 0.95, "stable at the end in 95%");
    month_rates creep = study_months(state, "18 nights of a creep of 0.4%", stock,
                                     (planted_history){.creep = 0.004}, CREEP_DEADLINE);
    require(state, creep.any_drift >= 0.9, "drift by night 18 in 90%");
    month_rates step =
        study_months(state, "18 nights, 8% slower from the 12th", stock,
                     (planted_history){.step = 0.08, .step_on = STEP_NIGHT}, CREEP_DEADLINE);
    require(state, step.as_planted >= 0.9, "dated to its night in 90%");
}

static void study_rough_fabrics(study *state, noisy_sweep sweep)
{
    puts("Rougher fabrics, unchanged for 30 nights");
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS, state->random);
    study_months(state, "1% between nights as well", stock, (planted_history){.of_night = 0.01},
                 LF_NIGHTS_A_MONTH);
    study_months(state, "2% between nights as well", stock, (planted_history){.of_night = 0.02},
                 LF_NIGHTS_A_MONTH);
    study_months(state, "30% of launches are 20% slower", stock,
                 (planted_history){.slow_share = 0.3}, LF_NIGHTS_A_MONTH);
    sweep.launches = 3;
    g_autoptr(GPtrArray) of_three = make_stock(&sweep, STOCK_NIGHTS, state->random);
    study_months(state, "the same with three launches a night", of_three,
                 (planted_history){.slow_share = 0.3}, LF_NIGHTS_A_MONTH);
}

/* Gives the share of nights that end with `right`. */
static double study_checks(study *state, const char *name, const GPtrArray *stock,
                           noisy_sweep sweep, lf_verdict right)
{
    double counts[LF_VERDICT_DRIFT + 1] = {0};
    double launches = 0;
    int most = 0;
    for (int trial = 0; trial < state->trials; trial++) {
        g_autoptr(lf_nights) nights =
            make_nights(NIGHTS_BEFORE_CHECK, stock, &(planted_history){0}, state->random);
        sweep.slow_tier = trial % 3;
        g_autoptr(lf_history) history = check_tonight(nights, &sweep, state->random);
        counts[history->drift->verdict]++;
        launches += lf_drift_launches(history->latest->profile);
        most = MAX(most, lf_drift_launches(history->latest->profile));
    }
    printf("  %-46s %8s %8s %14.1f %8d\n", name,
           lf_format_percent(counts[LF_VERDICT_STABLE] / state->trials).text,
           lf_format_percent(counts[LF_VERDICT_DRIFT] / state->trials).text,
           launches / state->trials, most);
    return counts[right] / state->trials;
}

static void study_check(study *state, const char *title, noisy_sweep sweep)
{
    printf("%s\n", title);
    sweep.between = 0.03;
    g_autoptr(GPtrArray) stock = make_stock(&sweep, STOCK_NIGHTS, state->random);
    require(state, study_checks(state, "unchanged", stock, sweep, LF_VERDICT_STABLE) >= 0.9,
            "stable in 90%");
    sweep.slowdown = 1.1;
    require(state,
            study_checks(state, "one tier 10% slower", stock, sweep, LF_VERDICT_DRIFT) >= 0.9,
            "drift in 90%");
}

void study_history(study *state)
{
    noisy_sweep common = usual_sweep();
    noisy_sweep by_tier = common;
    by_tier.kind = NOISE_BY_TIER;
    noisy_sweep sparse = by_tier;
    sparse.only_pingpong = true;
    sparse.size_step = 4;
    sparse.repeats = 3;
    printf("%-48s %12s %14s %12s\n", "linkfit history", "ever drift", "stable at end",
           "as planted");
    study_targets(state, "Noise common to a launch", common);
    study_targets(state, "Noise separate for each tier", by_tier);
    study_targets(state, "By tier; ping-pongs alone, every other size, three repeats", sparse);
    study_rough_fabrics(state, by_tier);
    printf("\n%-48s %8s %8s %14s %8s\n", "linkfit check, 3% between launches, ten nights", "stable",
           "drift", "mean launches", "most");
    study_check(state, "Noise common to a launch", common);
    study_check(state, "Noise separate for each tier", by_tier);
    study_check(state, "By tier; ping-pongs alone, every other size, three repeats", sparse);
}
