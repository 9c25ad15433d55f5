/* The fit on public measurements that it did not see. It prints the figures of docs/accuracy.md. */
#include "core/stats.h"
#include "core/table/table.h"
#include "fit/held_out.h"
#include "tests/support/fitting.h"
#include "tests/support/testing.h"

#include <math.h>
#include <string.h>

enum { MOST_SIZES = 200, FOLDS = 4 };
#define A3_SUPER_POD "ATLAS_800_A3_560T_128G_DIE"

typedef struct {
    char name[LF_MAX_NAME_BYTES];
    bool in_a3_table; /* one site's table of three collectives on 2 to 32 dies */
    int op;
    int ranks;
    int count;
    lf_point at[MOST_SIZES];
} sweep;

enum { NAME, USE, CLUSTER, OP, RANKS, BYTES, SECONDS };
static const lf_column columns[] = {
    {.name = "sweep", .required = true},    {.name = "use", .required = true},
    {.name = "cluster", .required = false}, {.name = "op", .required = true},
    {.name = "ranks", .required = true},    {.name = "bytes", .required = true},
    {.name = "seconds", .required = true},  {0},
};

static void read_row(lf_table *table, GArray *sweeps, GError **error)
{
    const char *name = lf_table_text(table, NAME);
    if (sweeps->len == 0 || strcmp(g_array_index(sweeps, sweep, sweeps->len - 1).name, name) != 0) {
        g_array_set_size(sweeps, sweeps->len + 1);
    }
    sweep *last = &g_array_index(sweeps, sweep, sweeps->len - 1);
    g_strlcpy(last->name, name, sizeof last->name);
    last->in_a3_table = strcmp(lf_table_text(table, CLUSTER), "a3-site1") == 0;
    lf_point point = {0};
    assert_true(last->count < MOST_SIZES &&
                lf_table_choice(table, OP, lf_op_names, &last->op, error) &&
                lf_table_int(table, RANKS, 2, LF_MAX_RANKS, &last->ranks, error) &&
                lf_table_number(table, BYTES, 0, INFINITY, &point.bytes, error) &&
                lf_table_seconds(table, SECONDS, 1, &point.seconds, error));
    if (last->count == 0 || point.bytes > last->at[last->count - 1].bytes) {
        last->at[last->count++] = point;
    }
}

static GArray *read_sweeps(void)
{
    const char *path = shared_path("logs/sweeps.csv");
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_table) table = lf_table_open(path, LF_MAX_LOG_FILE_BYTES, columns, &error);
    assert_no_error(error);
    GArray *sweeps = g_array_new(FALSE, TRUE, sizeof(sweep));
    while (lf_table_next_row(table, &error)) {
        if (strcmp(lf_table_text(table, USE), "fit") == 0) {
            read_row(table, sweeps, &error);
        }
    }
    assert_no_error(error);
    return sweeps;
}

static lf_label group_of(const sweep *measured)
{
    lf_label group;
    g_snprintf(group.text, sizeof group.text, "0-%d", measured->ranks - 1);
    return group;
}

static void add_points(lf_run *run, const sweep *measured)
{
    for (int i = 0; i < measured->count; i++) {
        add_row(run, group_of(measured).text,
                (lf_sample){.op = (lf_op)measured->op,
                            .bytes = (uint64_t)measured->at[i].bytes,
                            .seconds = measured->at[i].seconds});
    }
}

static double interpolate(const sweep *measured, double bytes)
{
    int above = 1;
    while (above < measured->count - 1 && measured->at[above].bytes <= bytes) {
        above++;
    }
    return lf_chord_seconds(&measured->at[above - 1], &measured->at[above], bytes);
}

typedef struct {
    GArray *ours;
    GArray *peer;
    GArray *widths;
    int held;
} contest;

static contest contest_new(void)
{
    return (contest){lf_errors_new(), lf_errors_new(), lf_errors_new(), 0};
}

static void score(contest *both, const lf_profile *profile, const sweep *measured, int index,
                  double peer_s)
{
    const lf_point *point = &measured->at[index];
    lf_prediction got =
        predict_op(profile, (lf_op)measured->op, group_of(measured).text, point->bytes);
    double width = got.time_s.high / got.time_s.low - 1;
    lf_add_error(both->ours, got.time_s.value, point->seconds);
    lf_add_error(both->peer, peer_s, point->seconds);
    g_array_append_val(both->widths, width);
    both->held += got.time_s.low <= point->seconds && point->seconds <= got.time_s.high;
}

/* Frees the contest. */
static void judge(contest *both, const char *what, const char *peer_name, double allowance)
{
    lf_error_summary ours = lf_summarise_errors(both->ours);
    lf_error_summary peer = lf_summarise_errors(both->peer);
    double held = (double)both->held / ours.points;
    print_message("%d points %s: median %.2f%%, 90th percentile %.1f%%; %s %.2f%%, %.1f%%; "
                  "intervals hold %.1f%%, with a median high over low of %.2f\n",
                  ours.points, what, 100 * ours.median, 100 * ours.p90, peer_name,
                  100 * peer.median, 100 * peer.p90, 100 * held,
                  1 + lf_summarise_errors(both->widths).median);
    g_array_unref(both->ours);
    g_array_unref(both->peer);
    g_array_unref(both->widths);
    assert_true(ours.median <= allowance * peer.median);
    assert_true(ours.p90 <= allowance * peer.p90);
    assert_true(held >= 0.9);
}

/* Without the fold's sizes, and without any within 5% of them. */
static sweep without_fold(const sweep *whole, int fold)
{
    sweep kept = *whole;
    kept.count = 0;
    for (int i = 0; i < whole->count; i++) {
        bool near = false;
        for (int held = 1 + fold; held < whole->count - 1; held += FOLDS) {
            near |= fabs(whole->at[i].bytes / whole->at[held].bytes - 1) <= 0.05;
        }
        if (!near || i == 0 || i == whole->count - 1) {
            kept.at[kept.count++] = whole->at[i];
        }
    }
    return kept;
}

static void hold_out_sizes(const sweep *whole, const lf_profile *nominal, contest *both)
{
    for (int fold = 0; fold < FOLDS; fold++) {
        sweep kept = without_fold(whole, fold);
        g_autoptr(lf_run) run = lf_run_new();
        add_points(run, &kept);
        g_autofree char *grid = g_strdup_printf("%d", whole->ranks);
        g_autoptr(lf_profile) profile = fit_on(run, grid);
        for (int held = 1 + fold; held < whole->count - 1; held += FOLDS) {
            double bytes = whole->at[held].bytes;
            score(both, profile, whole, held,
                  nominal ? predict_op(nominal, (lf_op)whole->op, group_of(whole).text, bytes)
                                .time_s.value
                          : interpolate(&kept, bytes));
        }
    }
}

TEST(held_out_sizes_match_interpolation)
{
    g_autoptr(GArray) sweeps = read_sweeps();
    contest both = contest_new();
    for (guint i = 0; i < sweeps->len; i++) {
        hold_out_sizes(&g_array_index(sweeps, sweep, i), NULL, &both);
    }
    judge(&both, "at held-out sizes", "linear interpolation", 1.05);
}

TEST(held_out_a3_sizes_beat_the_nominal_profile)
{
    g_autoptr(GArray) sweeps = read_sweeps();
    g_autoptr(lf_profile) nominal = open_base(A3_SUPER_POD);
    contest both = contest_new();
    for (guint i = 0; i < sweeps->len; i++) {
        if (g_array_index(sweeps, sweep, i).in_a3_table) {
            hold_out_sizes(&g_array_index(sweeps, sweep, i), nominal, &both);
        }
    }
    judge(&both, "at held-out sizes on A3", "nominal", 0.2);
}

typedef enum { NEIGHBOURS, NOMINAL } peer_kind;

static void hold_out_group(const GArray *sweeps, const sweep *held, peer_kind peer, contest *both)
{
    g_autoptr(lf_run) run = lf_run_new();
    const sweep *near[2] = {held, held};
    for (guint i = 0; i < sweeps->len; i++) {
        const sweep *other = &g_array_index(sweeps, sweep, i);
        if (other->in_a3_table && other->op == held->op && other != held) {
            add_points(run, other);
            near[0] = other->ranks * 2 == held->ranks ? other : near[0];
            near[1] = other->ranks == held->ranks * 2 ? other : near[1];
        }
    }
    g_autoptr(lf_profile) profile = fit_on(run, A3_SUPER_POD);
    g_autoptr(lf_profile) nominal = open_base(A3_SUPER_POD);
    for (int i = 0; i < held->count; i++) {
        double bytes = held->at[i].bytes;
        double shard = held->op == LF_OP_ALL_GATHER ? 2 : 1;
        score(
            both, profile, held, i,
            peer == NOMINAL
                ? predict_op(nominal, (lf_op)held->op, group_of(held).text, bytes).time_s.value
                : sqrt(interpolate(near[0], bytes * shard) * interpolate(near[1], bytes / shard)));
    }
}

static contest hold_out_groups(bool outermost, peer_kind peer)
{
    g_autoptr(GArray) sweeps = read_sweeps();
    contest both = contest_new();
    for (guint i = 0; i < sweeps->len; i++) {
        const sweep *held = &g_array_index(sweeps, sweep, i);
        if (held->in_a3_table && outermost == (held->ranks == 2 || held->ranks == 32)) {
            hold_out_group(sweeps, held, peer, &both);
        }
    }
    return both;
}

TEST(groups_between_measured_ones_beat_their_neighbours)
{
    contest both = hold_out_groups(false, NEIGHBOURS);
    judge(&both, "on 4, 8 or 16 held-out dies", "neighbours", 1);
}

TEST(groups_between_measured_ones_beat_the_nominal_profile)
{
    contest both = hold_out_groups(false, NOMINAL);
    judge(&both, "on 4, 8 or 16 held-out dies", "nominal", 0.5);
}

TEST(groups_beyond_the_measured_ones_beat_the_nominal_profile)
{
    contest both = hold_out_groups(true, NOMINAL);
    judge(&both, "on 2 or 32 held-out dies", "nominal", 1);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(held_out_sizes_match_interpolation),
        cmocka_unit_test(held_out_a3_sizes_beat_the_nominal_profile),
        cmocka_unit_test(groups_between_measured_ones_beat_their_neighbours),
        cmocka_unit_test(groups_between_measured_ones_beat_the_nominal_profile),
        cmocka_unit_test(groups_beyond_the_measured_ones_beat_the_nominal_profile),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
