#include "cli/command.h"
#include "cli/options/workload.h"
#include "cli/print/common.h"
#include "profiles/registry.h"
#include "reports/json/prediction.h"

#include <stdio.h>

static const lf_option options[] = {
    {.name = "op",
     .kind = LF_OPTION_TEXT,
     .value_name = "OP",
     .required = true,
     .help = "the operation, as a run file names it: all_reduce, pingpong, ..."},
    {.name = "group",
     .kind = LF_OPTION_TEXT,
     .value_name = "RANKS",
     .required = true,
     .help = "the ranks that take part: 0-15, \"0 16\", or with a stride 0-30:2"},
    {.name = "bytes",
     .kind = LF_OPTION_BYTES,
     .value_name = "SIZE",
     .required = true,
     .help = "what each rank passes in: its shard for all_gather, else its whole input"},
    {.name = "algorithm",
     .kind = LF_OPTION_CHOICE,
     .value_name = "library|ring|doubling|hierarchical|auto",
     .fallback = "library",
     .help = "how the collective runs; auto is the fastest of the three before it, and under any "
             "of these an all-to-all is pairwise"},
    {.name = "method",
     .kind = LF_OPTION_CHOICE,
     .value_name = "isolated|back_to_back",
     .help = "which curves to prefer, where both kinds of timing were measured"},
    {.name = "concurrent",
     .kind = LF_OPTION_COUNT,
     .value_name = "N",
     .fallback = "1",
     .help = "like groups that run at the same time, this one included"},
    {0},
};

static bool read_transfer(const lf_arguments *arguments, const lf_grid *grid, const lf_group *group,
                          lf_transfer *transfer, GError **error)
{
    int op = 0;
    if (!lf_parse_name(lf_op_names, "operation", lf_argument_text(arguments, "op"), &op, error)) {
        return false;
    }
    *transfer = (lf_transfer){
        .op = (lf_op)op,
        .group = group,
        .bytes = (double)lf_argument_bytes(arguments, "bytes"),
        .algorithm = (lf_algorithm)lf_argument_int(arguments, "algorithm"),
        .method = (lf_method)(LF_METHOD_ISOLATED + lf_argument_int(arguments, "method")),
        .concurrent = lf_argument_int(arguments, "concurrent"),
    };
    if (lf_op_is_point_to_point(transfer->op) && group->size != 2) {
        return lf_refuse(error, "%s takes two ranks, and --group has %d", lf_op_names[op],
                         group->size);
    }
    return lf_group_shape(group, grid, &transfer->shape, error);
}

static void print_text(const lf_profile *profile, const lf_transfer *transfer,
                       const lf_prediction *prediction)
{
    lf_print_origin("Profile", profile);
    printf("%s of %s on %d ranks (%s, tier %s): %s", lf_op_names[transfer->op],
           lf_format_bytes(transfer->bytes).text, transfer->shape.ranks,
           lf_shape_label(&transfer->shape).text, profile->tiers[prediction->tier].name,
           lf_format_seconds(prediction->time_s.value).text);
    if (prediction->time_s.high > prediction->time_s.low) {
        printf(" (95%%: %s to %s)", lf_format_seconds(prediction->time_s.low).text,
               lf_format_seconds(prediction->time_s.high).text);
    }
    if (transfer->algorithm != LF_ALGORITHM_LIBRARY) {
        printf("\nAlgorithm: %s", lf_algorithm_used(profile, transfer));
    }
    printf("\nSource: %s, from %s\n", lf_source_names[prediction->source], prediction->basis);
}

static lf_status run(const lf_arguments *arguments, GError **error)
{
    g_autoptr(lf_profile) profile = lf_profile_open(lf_argument_text(arguments, "device"), error);
    g_autofree lf_group *group =
        profile ? lf_group_parse(lf_argument_text(arguments, "group"), error) : NULL;
    lf_transfer transfer;
    lf_prediction prediction;
    if (!group || !read_transfer(arguments, &profile->grid, group, &transfer, error) ||
        !lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, error)) {
        return LF_BAD_INPUT;
    }
    if (lf_argument_given(arguments, "json")) {
        g_autoptr(json_t) json = lf_prediction_to_json(profile, &transfer, &prediction);
        lf_print_json(json);
    } else {
        print_text(profile, &transfer, &prediction);
    }
    return LF_OK;
}

const lf_command lf_command_predict = {
    .usage = {.name = "predict",
              .summary = "predict the time of one transfer or collective",
              .description =
                  "Gives all the time that a caller waits, the static cost included, with its 95% "
                  "interval and its source: nominal, measured or extrapolated. A calibrated "
                  "profile uses the group's own curve, else the curves of other groups, and else "
                  "its three numbers.",
              .example = "linkfit predict --op all_reduce --group 0-15 --bytes 4M",
              .tables =
                  (const lf_option *const[]){lf_device_option, options, lf_json_option, NULL}},
    .topic = LF_TOPIC_SIMULATE,
    .run = run,
};
