#include "bench/measure/sweep.h"

#include "bench/job/clock.h"
#include "bench/measure/survey.h"

#include <gsl/gsl_randist.h>
#include <math.h>

/* Waking the ranks of a group set takes milliseconds, so they get several visits at once; but not
 * so many that an interruption loses much. */
static const double BLOCK_S = 50e-3;
/* A series' largest size gets about this much of its time in a round. */
static const double LARGEST_SIZE_SHARE = 0.6;
/* The rest of a round goes to waking ranks, and to visits that take longer than their best. */
static const double VISITING_SHARE = 0.8;
/* A survey that has taken more, as on a busy host, hurries through all but the transfers. */
static const double SURVEY_SHARE = 0.4;
static const double NOTE_TIME_EVERY_S = 1;

/* Group sets that are joined at the same time. A transport allows only so many, and joining can
 * take seconds, so each wave has all its rounds before the next begins. */
typedef struct {
    lf_sweep *sweep;
    const lf_bench_plan *plan;
    GPtrArray *group_sets;
    gsl_rng *random;
    double clock_at; /* when `spent_s` was last brought up to date */
    double noted_s;
    double until_s;
} wave;

typedef struct {
    lf_size_cell *cells[LF_MOST_VISITS];
    int count;
    double cost_s;
} block;

static void count_time(wave *current)
{
    double now = lf_now();
    current->sweep->spent_s += now - current->clock_at;
    current->clock_at = now;
}

static bool record_block(wave *current, const block *visited, const lf_visit *visits,
                         const double *times, GError **error)
{
    lf_sweep *sweep = current->sweep;
    size_t stride = lf_times_of_team((int)visited->cells[0]->series->group_set->groups->len);
    for (int i = 0; i < visited->count; i++, times += stride) {
        lf_effort_learn(visited->cells[i], &visits[i], times);
        if (visits[i].of_kernel && times[LF_TIMES_EAGER] > 0) {
            visited->cells[i]->admitted = false; /* its time would be the host's */
            continue;
        }
        g_autoptr(GArray) rows =
            lf_rows_of_visit(current->plan, visited->cells[i], &visits[i], times, &sweep->late);
        for (guint j = 0; j < rows->len; j++) {
            lf_sample *row = &g_array_index(rows, lf_sample, j);
            row->transport = sweep->transport;
            row->launch = sweep->settings->launch;
            lf_journal_add(sweep->journal, row);
        }
    }
    count_time(current);
    if (sweep->spent_s >= current->noted_s + NOTE_TIME_EVERY_S) {
        current->noted_s = floor(sweep->spent_s);
        lf_journal_add_fact(sweep->journal, LF_FACT_MEASURED_S,
                            lf_format_exact(current->noted_s).text);
    }
    return lf_journal_flush(sweep->journal, error);
}

static bool run_block(wave *current, const block *next, GError **error)
{
    lf_sweep *sweep = current->sweep;
    lf_visit visits[LF_MOST_VISITS];
    for (int i = 0; i < next->count; i++) {
        visits[i] = lf_effort_visit(&sweep->effort, next->cells[i]);
    }
    g_autofree double *times = lf_conduct_visits(
        sweep->conductor, next->cells[0]->series->group_set, visits, next->count, error);
    return times != NULL && record_block(current, next, visits, times, error);
}

static void shuffle(const wave *current, void *elements, guint count, size_t size)
{
    if (count > 1) {
        gsl_ran_shuffle(current->random, elements, count, size);
    }
}

static bool is_due(const wave *current, const lf_size_cell *cell, int round)
{
    return cell->admitted && (int)cell->medians->len == round && round < current->plan->rounds &&
           !lf_size_cell_is_settled(cell, current->sweep->settings->precision);
}

/* The cells are shuffled and dealt into blocks, each of one group set, and those shuffled again. */
static GArray *deal_round(const wave *current, int round)
{
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(current->group_sets);
    shuffle(current, cells->pdata, cells->len, sizeof(gpointer));
    g_autofree block *open = g_new0(block, current->plan->group_sets->len);
    GArray *blocks = g_array_new(false, false, sizeof(block));
    for (guint i = 0; i < cells->len; i++) {
        lf_size_cell *cell = cells->pdata[i];
        if (!is_due(current, cell, round)) {
            continue;
        }
        block *filling = &open[cell->series->group_set->id];
        double cost_s = lf_effort_cost(&current->sweep->effort, cell);
        if (filling->count == LF_MOST_VISITS ||
            (filling->count > 0 && filling->cost_s + cost_s > BLOCK_S)) {
            g_array_append_vals(blocks, filling, 1);
            *filling = (block){0};
        }
        filling->cells[filling->count++] = cell;
        filling->cost_s += cost_s;
    }
    for (guint i = 0; i < current->plan->group_sets->len; i++) {
        g_array_append_vals(blocks, &open[i], open[i].count > 0);
    }
    shuffle(current, blocks->data, blocks->len, sizeof(block));
    return blocks;
}

static void show_progress(const lf_sweep *sweep)
{
    if (sweep->show_progress != NULL) {
        sweep->show_progress(sweep->settings, sweep->spent_s / sweep->settings->budget_s,
                             sweep->journal->rows);
    }
}

static bool run_rounds(wave *current, GError **error)
{
    const lf_sweep *sweep = current->sweep;
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(current->group_sets);
    int most_visits = 0;
    for (guint i = 0; i < cells->len; i++) {
        most_visits = MAX(most_visits, (int)((const lf_size_cell *)cells->pdata[i])->medians->len);
    }
    for (int round = 0; round <= most_visits; round++) {
        g_autoptr(GArray) blocks = deal_round(current, round);
        for (guint i = 0; i < blocks->len; i++) {
            const block *next = &g_array_index(blocks, block, i);
            if (round > 0 && sweep->spent_s + next->cost_s > current->until_s) {
                continue;
            }
            if (!run_block(current, next, error)) {
                return false;
            }
            most_visits = MAX(most_visits, round + 1);
            show_progress(sweep);
        }
    }
    return true;
}

static GPtrArray *series_of(const GPtrArray *group_sets)
{
    GPtrArray *all = g_ptr_array_new();
    for (guint i = 0; i < group_sets->len; i++) {
        g_ptr_array_extend(all, ((const lf_group_set *)group_sets->pdata[i])->series, NULL, NULL);
    }
    return all;
}

static double weight_of(const GPtrArray *group_sets)
{
    g_autoptr(GPtrArray) all = series_of(group_sets);
    double weight = 0;
    for (guint i = 0; i < all->len; i++) {
        weight += ((const lf_plan_series *)all->pdata[i])->weight;
    }
    return weight;
}

/* Trims by the whole budget even when resuming, so that the same cells come out. */
static bool survey_wave(wave *current, GError **error)
{
    lf_sweep *sweep = current->sweep;
    const lf_bench_plan *plan = current->plan;
    int rounds = MIN(plan->rounds, LF_SETTLING_VISITS);
    double weight_s =
        (sweep->settings->budget_s - sweep->set_aside_s) / weight_of(plan->group_sets);
    double began_s = sweep->spent_s;
    g_autoptr(GPtrArray) all = series_of(current->group_sets);
    double wave_s = weight_s * weight_of(current->group_sets);
    for (guint i = 0; i < all->len; i++) {
        const lf_plan_series *series = all->pdata[i];
        double most_s = LARGEST_SIZE_SHARE * weight_s * series->weight / (rounds + 1);
        if (sweep->spent_s - began_s > SURVEY_SHARE * wave_s &&
            !lf_op_is_point_to_point(series->offer.op)) {
            most_s = 0;
        }
        if (!lf_survey(sweep->conductor, &sweep->effort, series, plan->trimmed ? most_s : INFINITY,
                       error)) {
            return false;
        }
        if (sweep->effort.connects_late) {
            current->clock_at = lf_now(); /* it was set-up, which the budget leaves aside */
        }
        count_time(current);
        show_progress(sweep);
    }
    if (plan->trimmed) {
        double left_s = wave_s - (sweep->spent_s - began_s);
        g_autoptr(GPtrArray) cells = lf_group_sets_cells(current->group_sets);
        lf_effort_admit(&sweep->effort, cells, VISITING_SHARE * left_s, rounds);
    }
    return true;
}

static bool has_work(const wave *current)
{
    g_autoptr(GPtrArray) cells = lf_group_sets_cells(current->group_sets);
    for (guint i = 0; i < cells->len; i++) {
        const lf_size_cell *cell = cells->pdata[i];
        if (is_due(current, cell, (int)cell->medians->len)) {
            return true;
        }
    }
    return false;
}

static bool run_wave(wave *current, GError **error)
{
    lf_sweep *sweep = current->sweep;
    if (!has_work(current)) {
        return true;
    }
    bool done = true;
    for (guint i = 0; i < current->group_sets->len && done; i++) {
        done = lf_conduct_join(sweep->conductor, current->group_sets->pdata[i], error);
    }
    current->clock_at = lf_now();
    /* Where nothing is noisy, time costs nothing and there is nothing to warm. */
    done = done && (sweep->effort.batch_s == 0 || survey_wave(current, error)) &&
           run_rounds(current, error);
    lf_conduct_leave(sweep->conductor);
    return done;
}

/* Takes every n-th group set, so that even the first wave holds some of each kind. */
static GPtrArray *group_sets_of_wave(const lf_bench_plan *plan, guint index, guint waves)
{
    GPtrArray *group_sets = g_ptr_array_new();
    for (guint i = index; i < plan->group_sets->len; i += waves) {
        g_ptr_array_add(group_sets, plan->group_sets->pdata[i]);
    }
    return group_sets;
}

bool lf_sweep_run(lf_sweep *sweep, const lf_bench_plan *plan, double until_s, GError **error)
{
    lf_rows_recall(plan, sweep->journal->kept);
    wave current = {.sweep = sweep,
                    .plan = plan,
                    .random = gsl_rng_alloc(gsl_rng_mt19937),
                    .noted_s = sweep->spent_s};
    const lf_settings *settings = sweep->settings;
    gsl_rng_set(current.random,
                (unsigned long)settings->seed * LF_MAX_LAUNCHES + (unsigned)settings->launch + 1);

    guint waves = (plan->group_sets->len + (guint)sweep->most_teams - 1) / (guint)sweep->most_teams;
    double weight_left = weight_of(plan->group_sets);
    bool done = true;
    for (guint i = 0; i < waves && done; i++) {
        g_autoptr(GPtrArray) group_sets = group_sets_of_wave(plan, i, waves);
        double weight = weight_of(group_sets);
        current.group_sets = group_sets;
        current.until_s = sweep->spent_s + (until_s - sweep->spent_s) * weight / weight_left;
        weight_left -= weight;
        done = run_wave(&current, error);
    }
    gsl_rng_free(current.random);
    return done;
}
