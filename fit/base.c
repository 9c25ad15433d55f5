#include "fit/base.h"

#include "profiles/registry.h"

#include <string.h>

static lf_profile *links_alone(const char *grid_text, GError **error)
{
    lf_grid grid;
    return lf_grid_parse(grid_text, &grid, error) ? lf_profile_for_grid(&grid) : NULL;
}

static lf_profile *base_of_run(const lf_run *run, GError **error)
{
    const char *device = run ? lf_facts_get(run->facts, LF_FACT_DEVICE) : NULL;
    const char *grid = run ? lf_facts_get(run->facts, LF_FACT_GRID) : NULL;
    g_auto(GStrv) builtin = lf_builtin_profile_names();
    if (device && g_strv_contains((const char *const *)builtin, device)) {
        return lf_profile_open_base(device, error);
    }
    g_autoptr(lf_profile) usual = lf_profile_open_base(LF_DEFAULT_PROFILE, error);
    if (usual && grid && strcmp(grid, lf_grid_label(&usual->grid).text) != 0) {
        return links_alone(grid, error);
    }
    return g_steal_pointer(&usual);
}

lf_profile *lf_open_base(lf_base_choice choice, const lf_run *run, GError **error)
{
    if (choice.device && choice.grid) {
        lf_refuse(error, "give --device or --grid, not both: a device has a grid of its own");
        return NULL;
    }
    if (choice.device) {
        return lf_profile_open_base(choice.device, error);
    }
    return choice.grid ? links_alone(choice.grid, error) : base_of_run(run, error);
}

lf_profile *lf_open_named_or_base(lf_base_choice choice, const lf_run *run, GError **error)
{
    return choice.device && !choice.grid ? lf_profile_open(choice.device, error)
                                         : lf_open_base(choice, run, error);
}

lf_profile *lf_open_best_known(lf_base_choice choice, const lf_run *run, GError **error)
{
    g_autoptr(lf_profile) found = lf_open_named_or_base(choice, run, error);
    return found && !choice.device && lf_profile_has_compute(found)
               ? lf_profile_open(found->name, error)
               : g_steal_pointer(&found);
}
