#include "tests/support/fitting.h"

#include "profiles/registry.h"
#include "tests/support/testing.h"

static lf_group *group_of(const char *text)
{
    g_autoptr(GError) error = NULL;
    lf_group *group = lf_group_parse(text, &error);
    assert_no_error(error);
    return group;
}

void add_row(lf_run *run, const char *group, lf_sample sample)
{
    g_autofree lf_group *ranks = group_of(group);
    sample.group = ranks;
    lf_run_add(run, &sample);
}

void add_sweep(lf_run *run, const lf_profile *truth, const char *group, lf_sample like)
{
    for (like.bytes = 8; like.bytes <= 256 << 20; like.bytes *= 2) {
        lf_transfer transfer = {
            .op = like.op, .bytes = (double)like.bytes, .algorithm = like.algorithm};
        like.seconds = predict_transfer(truth, group, transfer).time_s.value;
        add_row(run, group, like);
    }
}

lf_profile *open_base(const char *base)
{
    g_autoptr(GError) error = NULL;
    lf_grid grid;
    lf_profile *profile = lf_grid_parse(base, &grid, NULL) ? lf_profile_for_grid(&grid)
                                                           : lf_profile_open_base(base, &error);
    assert_no_error(error);
    return profile;
}

lf_profile *open_truth(const char *base)
{
    lf_profile *truth = open_base(base);
    truth->calibration = lf_calibration_new();
    truth->calibration->physics_alone = true;
    truth->calibration->double_ring = true;
    return truth;
}

lf_profile *fit_on(lf_run *run, const char *base)
{
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_profile) nominal = open_base(base);
    lf_profile *profile = lf_fit(run, nominal, NULL, &error);
    assert_no_error(error);
    return profile;
}

lf_prediction predict_transfer(const lf_profile *profile, const char *group, lf_transfer transfer)
{
    g_autoptr(GError) error = NULL;
    g_autofree lf_group *ranks = group_of(group);
    lf_prediction prediction = {0};
    transfer.group = ranks;
    if (lf_group_shape(ranks, &profile->grid, &transfer.shape, &error)) {
        lf_predict(profile, &transfer, LF_ALL_LAUNCHES, &prediction, &error);
    }
    assert_no_error(error);
    return prediction;
}

lf_prediction predict_op(const lf_profile *profile, lf_op op, const char *group, double bytes)
{
    return predict_transfer(profile, group, (lf_transfer){.op = op, .bytes = bytes});
}
