/* msmodeling's hcom_*.csv. The file's name gives the operation. The size of a reduce_scatter is
 * one rank's output. The tables mix ways of timing, so the method stays unstated. */
#include "runs/import/importer.h"

enum { SIZE, RANKS, DURATION, TIER, STAND_IN, SOURCE, COLUMN_COUNT };

static const lf_column columns[] = {
    [SIZE] = {.name = "message_bytes", .required = true},
    [RANKS] = {.name = "num_devices", .required = true},
    [DURATION] = {.name = "Average Duration(us)", .aliases = "Duration(us)", .required = true},
    [TIER] = {.name = "topology_tier"},
    [STAND_IN] = {.name = "stand_in"}, /* of the tables that linkfit exports, like the next */
    [SOURCE] = {.name = "source"},
    [COLUMN_COUNT] = {0},
};

/* topology_tier counts on the grid of an Atlas A3: servers, chips, dies. */
enum { BETWEEN_SERVERS, BETWEEN_CHIPS, DIES_IN_CHIP = 2, DIES_IN_SERVER = 16 };

/* A group that would fit inside a smaller part of the machine is spread until it spans its tier. */
static void place_on_tier(lf_log *log, int ranks, int tier)
{
    log->sweep.evidence.on_grid = true;
    lf_log_state(log, LF_ASPECT_RANKS, ranks);
    if (tier == BETWEEN_CHIPS && ranks <= DIES_IN_CHIP) {
        log->sweep.stride = DIES_IN_CHIP;
    }
    if (tier == BETWEEN_SERVERS && ranks <= DIES_IN_SERVER) {
        lf_log_state(log, LF_ASPECT_NODES, MIN(ranks, 2));
    }
}

static bool read_row(lf_log *log, lf_table *table, GError **error)
{
    lf_log_start_sweep(log);
    static const char *const unmeasured[] = {"nominal", "extrapolated", "assumed", NULL};
    if (lf_find_name(unmeasured, lf_table_text(table, SOURCE)) >= 0) {
        return true;
    }
    uint64_t size = 0;
    double seconds = 0;
    int ranks = 0;
    int tier = -1;
    lf_origin origin = {.transport = "hccl", .measured_on = "Ascend NPUs (msmodeling's table)"};
    if (!lf_table_bytes(table, SIZE, &size, error) ||
        !lf_table_int(table, RANKS, 1, LF_MAX_RANKS, &ranks, error) ||
        !lf_table_seconds(table, DURATION, LF_MICROSECOND_S, &seconds, error) ||
        !lf_table_int(table, TIER, 0, LF_MAX_DIMENSIONS - 1, &tier, error) ||
        !lf_table_flag(table, STAND_IN, &origin.stand_in, error)) {
        return false;
    }
    if (origin.stand_in) {
        origin = (lf_origin){.measured_on = "an exported stand-in profile", .stand_in = true};
    }
    place_on_tier(log, ranks, tier);
    lf_log_open_table(log);
    log->sweep.sizes = LF_SIZE_REDUCE_SCATTER_OUTPUT;
    lf_log_set_origin(log, origin);
    return lf_log_add_row(log, (double)size, seconds);
}

const lf_importer lf_hcom_importer = {
    .name = "hcom_*.csv",
    .columns = columns,
    .read_row = read_row,
};
