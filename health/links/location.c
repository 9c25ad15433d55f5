/* From ranks to hosts, NPUs and ports. */
#include "health/links/links.h"

static const char *name_at(char **names, int index)
{
    return (guint)index < g_strv_length(names) ? names[index] : NULL;
}

static const char *host_of(const lf_links *links, int rank)
{
    if (links->ranks_are_hosts) {
        return name_at(links->hosts, rank);
    }
    return links->grid.flat ? NULL
                            : name_at(links->hosts, rank / lf_grid_ranks_per_node(&links->grid));
}

lf_location lf_locate(const lf_links *links, const lf_profile *profile, int rank)
{
    const lf_grid *grid = &links->grid;
    int devices = lf_grid_ranks_per_node(grid);
    int dies = grid->extent[grid->dimensions - 1];
    bool has_dies = g_str_equal(profile->tiers[grid->dimensions - 1].name, "sio");
    return (lf_location){.node = rank / devices,
                         .host = host_of(links, rank),
                         .port = name_at(links->ports, rank),
                         .device = rank % devices,
                         .npu = has_dies ? rank % devices / dies : -1,
                         .die = has_dies ? rank % dies : -1};
}

GPtrArray *lf_suspect_hosts(const lf_links *links, const lf_suspect *suspect)
{
    GPtrArray *hosts = lf_notes_new();
    for (int i = 0; i < suspect->ranks->size; i++) {
        const char *host = host_of(links, suspect->ranks->ranks[i]);
        if (host) {
            lf_note(hosts, "%s", host);
        }
    }
    return hosts;
}

static void append_location(GString *title, lf_location at)
{
    if (at.host) {
        g_string_append(title, at.host);
    } else {
        g_string_append_printf(title, "server %d", at.node);
    }
    if (at.npu >= 0) {
        g_string_append_printf(title, " (NPU %d, die %d)", at.npu, at.die);
    } else {
        g_string_append_printf(title, " (device %d)", at.device);
    }
}

/* A rank that is slow on one tier has a slow port to that tier. */
static void append_port(GString *title, const lf_links *links, const lf_profile *profile,
                        const lf_suspect *suspect)
{
    int tier = g_array_index(suspect->symptoms, lf_symptom, 0).tier;
    for (guint i = 1; i < suspect->symptoms->len; i++) {
        if (g_array_index(suspect->symptoms, lf_symptom, i).tier != tier) {
            return;
        }
    }
    const char *port = name_at(links->ports, suspect->ranks->ranks[0]);
    g_string_append_printf(title, ", %s port", profile->tiers[tier].name);
    if (port && tier < links->grid.network_dimensions) {
        g_string_append_printf(title, " (%s)", port);
    }
}

char *lf_suspect_title(const lf_links *links, const lf_profile *profile, const lf_suspect *suspect)
{
    g_autoptr(GPtrArray) hosts = lf_suspect_hosts(links, suspect);
    guint count = hosts->len;
    g_ptr_array_add(hosts, NULL);
    g_autofree char *listed = g_strjoinv(" and ", (char **)hosts->pdata);
    if (links->ranks_are_hosts) {
        return g_strconcat(suspect->kind == LF_SUSPECT_LINK ? "link between " : "host ", listed,
                           NULL);
    }
    GString *title = g_string_new(suspect->name);
    if (suspect->kind > LF_SUSPECT_RANK || links->grid.flat) {
        if (count == 1 || count == 2) {
            g_string_append_printf(title, ", on %s", listed);
        }
        return g_string_free(title, FALSE);
    }
    for (int i = 0; i < suspect->ranks->size; i++) {
        g_string_append(title, i == 0 ? ", on " : " and ");
        append_location(title, lf_locate(links, profile, suspect->ranks->ranks[i]));
    }
    if (suspect->kind == LF_SUSPECT_RANK) {
        append_port(title, links, profile, suspect);
    }
    return g_string_free(title, FALSE);
}
