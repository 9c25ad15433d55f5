/* The input is the settings of `profile derive --set`, one on each line. */
#include "profiles/registry.h"
#include "sim/what_if/derive.h"
#include "tests/fuzz/harness.h"

static void derive_from(const char *base_name, const char *const *settings)
{
    GError *error = NULL;
    g_autoptr(lf_profile) base = lf_profile_open_base(base_name, &error);
    require(base, "%s", error->message);
    lf_what_if what_if = {.name = "WHAT_IF", .settings = settings};
    g_autoptr(lf_derivation) derived = lf_derive(base, &what_if, &error);
    if (accepted(derived, &error)) {
        check_profile(derived->profile);
    }
}

void fuzz(const fuzz_input *input)
{
    g_auto(GStrv) settings = g_strsplit(input->text, "\n", -1);
    derive_from(LF_DEFAULT_PROFILE, (const char *const *)settings);
    derive_from("tests/fuzz/seeds/profile/calibrated", (const char *const *)settings);
}
