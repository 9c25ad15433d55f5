#include "cli/options/fit.h"

#include "cli/print/common.h"
#include "profiles/calibration.h"
#include "profiles/registry.h"

const lf_option lf_fit_options[] = {
    {.name = "device",
     .kind = LF_OPTION_TEXT,
     .value_name = "BASE",
     .help = "the profile to calibrate (default: the run's own, or " LF_DEFAULT_PROFILE ")"},
    {.name = "grid",
     .kind = LF_OPTION_TEXT,
     .value_name = "GRID",
     .help = "make a profile of links alone for any cluster, such as 2x8"},
    {.name = "kernels-from",
     .kind = LF_OPTION_TEXT,
     .value_name = "PROFILE",
     .help =
         "start from this profile's kernel formula, such as a built-in measured one's, in place "
         "of the nominal efficiencies"},
    {.name = "allow-fast",
     .kind = LF_OPTION_FLAG,
     .help = "accept timings that need more than twice their tier's nominal bandwidth"},
    {.name = "name",
     .kind = LF_OPTION_TEXT,
     .value_name = "NAME",
     .help = "the new profile's name (default: that of BASE)"},
    {.name = "description",
     .kind = LF_OPTION_TEXT,
     .value_name = "TEXT",
     .help = "what to say of the new profile, such as its site and limits"},
    {0},
};

lf_base_choice lf_read_base_choice(const lf_arguments *arguments)
{
    return (lf_base_choice){.device = lf_argument_text(arguments, "device"),
                            .grid = lf_argument_text(arguments, "grid")};
}

lf_profile *lf_fit_from_arguments(lf_run *run, const lf_arguments *arguments, GError **error)
{
    const char *donor_name = lf_argument_text(arguments, "kernels-from");
    g_autoptr(lf_profile) donor = donor_name ? lf_profile_open(donor_name, error) : NULL;
    if (donor_name && !donor) {
        return NULL;
    }
    const lf_fit_settings settings = {
        .kernels_from = donor,
        .allow_fast = lf_argument_given(arguments, "allow-fast"),
        .name = lf_argument_text(arguments, "name"),
        .description = lf_argument_text(arguments, "description"),
    };
    guint printed = run->warnings->len;
    g_autoptr(lf_profile) base = lf_open_base(lf_read_base_choice(arguments), run, error);
    lf_profile *profile = base ? lf_fit(run, base, &settings, error) : NULL;
    for (guint i = printed; profile && i < profile->calibration->warnings->len; i++) {
        lf_warn("%s", (const char *)profile->calibration->warnings->pdata[i]);
    }
    return profile;
}
