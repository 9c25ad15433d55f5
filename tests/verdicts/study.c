/* The studies of drift and links. Exits with 1 where a rate misses the target that the docs state.
 */
#include "tests/verdicts/study.h"
#include "tests/support/noisy_fabric.h"

#include <gsl/gsl_errno.h>
#include <stdio.h>

typedef struct {
    double of[LF_VERDICT_DRIFT + 1];
} verdict_rates;

void require(study *state, bool met, const char *target)
{
    if (!met) {
        printf("    MISSED: %s\n", target);
        state->missed = true;
    }
}

static verdict_rates study_drift(study *state, const char *name, noisy_sweep baseline,
                                 noisy_sweep current)
{
    int counts[LF_VERDICT_DRIFT + 1] = {0};
    for (int trial = 0; trial < state->trials; trial++) {
        current.slow_tier = trial % 3;
        g_autoptr(lf_drift) drift = drift_between(&baseline, &current, state->random);
        counts[drift->verdict]++;
    }
    verdict_rates rates;
    printf("  %-52s", name);
    for (int verdict = 0; verdict <= LF_VERDICT_DRIFT; verdict++) {
        rates.of[verdict] = (double)counts[verdict] / state->trials;
        printf(" %12s", lf_format_percent(rates.of[verdict]).text);
    }
    putchar('\n');
    return rates;
}

static verdict_rates study_slowdown(study *state, noisy_sweep sweep, double slowdown)
{
    g_autofree char *name = slowdown == 1
                                ? g_strdup("unchanged")
                                : g_strdup_printf("one tier %.0f%% slower", 100 * (slowdown - 1));
    noisy_sweep slower = sweep;
    slower.slowdown = slowdown;
    return study_drift(state, name, sweep, slower);
}

static void study_targets(study *state, const char *title, noisy_sweep sweep)
{
    printf("%s\n", title);
    verdict_rates same = study_slowdown(state, sweep, 1);
    require(state, same.of[LF_VERDICT_DRIFT] <= 0.01, "drift in at most 1%");
    require(state, same.of[LF_VERDICT_STABLE] >= 0.9, "stable in at least 90%");
    study_slowdown(state, sweep, 1.05);
    require(state, study_slowdown(state, sweep, 1.1).of[LF_VERDICT_STABLE] == 0, "never stable");
    require(state, study_slowdown(state, sweep, 1.2).of[LF_VERDICT_DRIFT] >= 0.99,
            "drift in at least 99%");
}

static void study_few_launches(study *state, int before, int after, double between, noise_kind kind)
{
    printf("%d against %d launches, %.0f%% between them, %s\n", before, after, 100 * between,
           kind == NOISE_BY_TIER ? "by tier" : "common");
    noisy_sweep baseline = usual_sweep();
    baseline.kind = kind;
    baseline.between = between;
    baseline.launches = before;
    noisy_sweep current = baseline;
    current.launches = after;
    study_drift(state, "unchanged", baseline, current);
    current.slowdown = 1.3;
    study_drift(state, "one tier 30% slower", baseline, current);
}

static void study_gate(study *state)
{
    static const char *const kinds[] = {"Noise common to a launch", "Noise separate for each tier",
                                        "Noise separate for each size"};
    printf("%-54s %12s %12s %12s\n", "linkfit drift", "stable", "inconclusive", "drift");
    noisy_sweep sweep = usual_sweep();
    for (sweep.kind = 0; sweep.kind < NOISE_KINDS; sweep.kind++) {
        study_targets(state, kinds[sweep.kind], sweep);
    }
    sweep.kind = NOISE_BY_TIER;
    noisy_sweep at_the_end = sweep;
    at_the_end.largest_slowdown = 1.1;
    require(state,
            study_drift(state, "10% slower at the largest size alone", sweep, at_the_end)
                    .of[LF_VERDICT_STABLE] <= 0.1,
            "stable in at most 10%");
    sweep.size_step = 4;
    sweep.repeats = 3;
    study_targets(state, "By tier; every other size, and three repeats", sweep);
    sweep.size_step = 2;
    sweep.repeats = 1;
    study_targets(state, "By tier; one timing a size", sweep);

    static const int launches[][2] = {{5, 5}, {5, 1}, {2, 2}, {2, 1}, {1, 1}};
    for (size_t i = 0; i < G_N_ELEMENTS(launches); i++) {
        study_few_launches(state, launches[i][0], launches[i][1], 0.01, NOISE_BY_TIER);
        study_few_launches(state, launches[i][0], launches[i][1], 0.1, NOISE_BY_LAUNCH);
    }
}

/* The share of scans that name `expected` and nothing else; for NULL, that name nothing. */
static double study_scan(study *state, const noisy_scan *scan, const char *expected)
{
    int right = 0;
    for (int trial = 0; trial < state->trials; trial++) {
        g_autoptr(lf_links) links = judge_scan(scan, state->random);
        right += expected
                     ? links->suspects->len == 1 &&
                           g_str_equal(g_array_index(links->suspects, lf_suspect, 0).name, expected)
                     : links->suspects->len == 0;
    }
    return (double)right / state->trials;
}

static void study_faults(study *state, const char *name, noisy_scan scan)
{
    planted_fault flaky = slow_port(17, 0, 3);
    flaky.share = 0.1;
    const struct {
        planted_fault fault;
        const char *expected;
    } cases[] = {
        {slow_port(17, 0, 1.25), "rank 17"},
        {slow_port(17, 1, 1.25), "rank 17"},
        {slow_port(17, 2, 1.25), "link between ranks 16 and 17"},
        {slow_link(3, 20, 1.25), "link between ranks 3 and 20"},
        {flaky, "rank 17"},
    };
    double false_alarms = 1 - study_scan(state, &scan, NULL);
    printf("  %-44s %8s", name, lf_format_percent(false_alarms).text);
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        scan.faults[0] = cases[i].fault;
        printf(" %8s", lf_format_percent(study_scan(state, &scan, cases[i].expected)).text);
    }
    putchar('\n');
    require(state, false_alarms <= 0.01, "at most 1% of healthy scans name a suspect");
}

static void study_links(study *state)
{
    printf("%-46s %8s %8s %8s %8s %8s %8s\n", "linkfit links", "healthy", "RoCE", "intra", "SIO",
           "link", "flaky");
    noisy_scan scan = usual_scan();
    study_faults(state, "the bench's scan and retest", scan);
    scan.outliers = 0.02;
    scan.of_port = 0.01;
    study_faults(state, "... 2% outliers, and 1% between ports", scan);
    scan.retest = false;
    scan.repeats = 5;
    study_faults(state, "... no retest, and five timings a pair", scan);
    scan.op = LF_OP_PINGPONG;
    scan.repeats = 3;
    study_faults(state, "... three ping-pongs a link", scan);
    scan = usual_scan();
    scan.retest = false;
    scan.repeats = 1;
    study_faults(state, "one timing a pair", scan);
    scan.op = LF_OP_PINGPONG;
    study_faults(state, "one ping-pong a link", scan);
    scan = usual_scan();
    scan.within = 0.1;
    scan.of_link = scan.of_port = 0.03;
    study_faults(state, "the bench's scan, three times the noise", scan);
}

int main(int argc, char **argv)
{
    gsl_set_error_handler_off();
    setvbuf(stdout, NULL, _IOLBF, 0);
    static const char *const names[] = {"drift", "links", "history", NULL};
    void (*const studies[])(study *) = {study_gate, study_links, study_history};
    int64_t trials;
    int chosen = argc == 3 ? lf_find_name(names, argv[1]) : -1;
    if (chosen < 0 || !lf_parse_integer(argv[2], 1, G_MAXINT, &trials, NULL)) {
        fputs("usage: verdict-study drift|links|history TRIALS\n", stderr);
        return LF_BAD_INPUT;
    }
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    study state = {(int)trials, random, false};
    studies[chosen](&state);
    return state.missed;
}
