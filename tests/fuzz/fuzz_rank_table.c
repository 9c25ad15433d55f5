/* Rank tables, the root info file and hccn.conf. */
#include "bench/rank_table/rank_table.h"
#include "tests/fuzz/harness.h"

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    g_autoptr(lf_rank_table) table = lf_rank_table_parse(input->text, "table", &error);
    if (!accepted(table, &error)) {
        return;
    }
    require(table->devices->len > 0, "a table without devices");
    for (guint i = 0; i < table->devices->len; i++) {
        const lf_table_device *device = lf_rank_table_device(table, i);
        require(device->rank == (table->ranked ? (int)i : LF_RANK_TABLE_UNSTATED),
                "rank %d in place %u", device->rank, i);
        require(device->device_id >= 0 && (guint)device->server < table->servers->len,
                "device %d of server %d", device->device_id, device->server);
        require(!device->address || g_hostname_is_ip_address(device->address), "the address %s",
                device->address);
    }
}
