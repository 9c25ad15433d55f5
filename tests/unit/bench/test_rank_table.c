#include "bench/rank_table/rank_table.h"
#include "tests/support/testing.h"

static lf_rank_table *parse(const char *text)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "`", '"');
    g_autoptr(GError) error = NULL;
    lf_rank_table *table = lf_rank_table_parse(json, "table", &error);
    assert_no_error(error);
    return table;
}

static void assert_table_refused(const char *text, const char *message)
{
    g_autofree char *json = g_strdelimit(g_strdup(text), "`", '"');
    GError *error = NULL;
    assert_null(lf_rank_table_parse(json, "table", &error));
    assert_refused(error, message);
}

static void assert_device(const lf_rank_table *table, size_t index, const char *server,
                          int device_id, const char *address)
{
    const lf_table_device *device = lf_rank_table_device(table, index);
    assert_string_equal(lf_rank_table_server(table, device->server)->id, server);
    assert_int_equal(device->device_id, device_id);
    assert_string_equal(device->address ? device->address : "none", address);
    assert_int_equal(device->rank, table->ranked ? (int)index : LF_RANK_TABLE_UNSTATED);
}

TEST(devices_come_in_the_order_of_their_ranks)
{
    g_autoptr(lf_rank_table) table =
        parse("{`version`: `1.2`, `server_list`: ["
              " {`server_id`: `b`, `host_ip`: `192.0.2.2`, `device`: ["
              "  {`device_id`: `7`, `rank_id`: `2`, `device_ip`: `198.51.100.7`},"
              "  {`device_id`: `6`, `rank_id`: `0`, `device_ip`: ``}]},"
              " {`server_id`: `a`, `device`: [{`device_id`: `6`, `rank_id`: `1`}]}],"
              " `super_pod_list`: [{`server_list`: [{`server_id`: `a`}]},"
              "                    {`server_list`: [{`server_id`: `b`}]}]}");
    assert_true(table->ranked);
    assert_int_equal(table->devices->len, 3);
    assert_device(table, 0, "b", 6, "none");
    assert_device(table, 1, "a", 6, "none");
    assert_device(table, 2, "b", 7, "198.51.100.7");
    assert_string_equal(lf_rank_table_server(table, 0)->address, "192.0.2.2");
    assert_int_equal(lf_rank_table_server(table, 0)->super_pod, 1);
    assert_int_equal(lf_rank_table_server(table, 1)->super_pod, 0);
}

TEST(groups_of_instances_are_ranked_by_their_ids_or_in_order)
{
    g_autoptr(lf_rank_table) numbered =
        parse("{`group_list`: [{`instance_count`: `2`, `instance_list`: ["
              " {`rank_id`: `1`, `server_id`: `a`, `devices`: [{`device_id`: `5`}]},"
              " {`rank_id`: `0`, `server_id`: `a`, `devices`: [{`device_id`: `4`, `device_ip`: "
              "`198.51.100.4`}]}]}]}");
    assert_device(numbered, 0, "a", 4, "198.51.100.4");
    assert_device(numbered, 1, "a", 5, "none");
    g_autoptr(lf_rank_table) pods =
        parse("{`group_list`: [{`instance_list`: ["
              " {`server_id`: `b`, `devices`: [{`device_id`: `0`}, {`device_id`: `1`}]},"
              " {`server_id`: `a`, `devices`: [{`device_id`: `0`}]}]}]}");
    assert_device(pods, 1, "b", 1, "none");
    assert_device(pods, 2, "a", 0, "none");
    assert_table_refused("{`group_list`: [{`instance_count`: 2, `instance_list`: ["
                         " {`server_id`: `a`, `devices`: [{`device_id`: 0}]}]}]}",
                         "says 2, but the table lists 1");
}

TEST(a_prefill_pool_comes_before_its_decode_pool)
{
    g_autoptr(lf_rank_table) table =
        parse("{`decode_device_list`: [{`server_id`: `b`, `device_id`: `0`, `super_pod_id`: `9`}],"
              " `prefill_device_list`: [{`server_id`: `a`, `device_id`: `3`, `super_pod_id`: `7`,"
              "  `device_ip`: `198.51.100.3`}]}");
    assert_device(table, 0, "a", 3, "198.51.100.3");
    assert_device(table, 1, "b", 0, "none");
    assert_int_equal(lf_rank_table_server(table, 1)->super_pod, 1);
    assert_table_refused("{`prefill_device_list`: [{`server_id`: `a`, `device_id`: 0}],"
                         " `decode_device_list`: [{`server_id`: `a`, `device_id`: 0}]}",
                         "is listed twice");
}

TEST(takes_a_table_as_people_type_it)
{
    g_autoptr(lf_rank_table) table =
        parse("// from the manual\n"
              "{`status`: `Completed`, `server_count`: 1, // one server\n"
              " `server_list`: [{`server_id`: 10, `device`: [\n"
              "  {`device_id`: 3.0, `rank_id`: ` 0 `, `device_ip`: ` 198.51.100.3`},\n"
              "  {`device_id`: `04`, `rank_id`: 1, `device_ip`: null}]}],\n"
              " `super_pod_list`: []}");
    assert_device(table, 0, "10", 3, "198.51.100.3");
    assert_device(table, 1, "10", 4, "none");
}

#define LEVELS(network, address)                                                                   \
    "`level_list`: [{`net_instance_id`: `" network "`, `net_type`: `TOPO_FILE_DESC`,"              \
    " `rank_addr_list`: [{`addr_type`: `IPV4`, `addr`: `203.0.113.1`}]},"                          \
    " {`net_type`: `CLOS`, `rank_addr_list`: [{`addr_type`: `EID`, `addr`: `00df`},"               \
    "  {`addr_type`: `IPv4`, `addr`: `" address "`}]}]"

TEST(version_2_gives_the_first_switched_ipv4_address)
{
    g_autoptr(lf_rank_table) table =
        parse("{`version`: `2.0`, `rank_count`: 2, `rank_list`: ["
              "{`rank_id`: 1, `device_id`: 0, " LEVELS(
                  "pod1", "192.0.2.2") "},"
                                       "{`rank_id`: 0, `device_id`: 0, " LEVELS("pod0",
                                                                                "192.0.2.1") "}]}");
    assert_device(table, 0, "pod0", 0, "192.0.2.1");
    assert_device(table, 1, "pod1", 0, "192.0.2.2");
}

TEST(root_info_without_ranks_describes_one_server)
{
    g_autoptr(lf_rank_table) table = parse("{`rank_list`: [{`device_id`: 5, " LEVELS(
        "x", "192.0.2.5") "},"
                          "               {`device_id`: 2, " LEVELS("y", "192.0.2.2") "}]}");
    assert_false(table->ranked);
    assert_device(table, 0, "", 2, "192.0.2.2");
    assert_device(table, 1, "", 5, "192.0.2.5");
}

TEST(reads_hccn_conf_as_windows_saves_it)
{
    const char *path = scratch_file("hccn.conf", "\xef\xbb\xbf# ports\r\n"
                                                 "address_10 = \"192.0.2.10\"  # spare\r\n"
                                                 "netmask_10=255.255.255.0\r\n\r\n"
                                                 "IPv6address_2=2001:db8::2\r\n"
                                                 "IPv6address_10=2001:db8::a\r\n"
                                                 "netmask_3=255.255.255.0\r\n"
                                                 "tls_enable_4=0");
    g_autoptr(GError) error = NULL;
    g_autoptr(lf_rank_table) table = lf_rank_table_load(path, &error);
    assert_no_error(error);
    assert_false(table->ranked);
    assert_int_equal(table->devices->len, 3);
    assert_device(table, 0, "", 2, "2001:db8::2");
    assert_device(table, 1, "", 3, "none");
    assert_device(table, 2, "", 10, "192.0.2.10");
}

#define SERVER(devices) "{`server_list`: [{`server_id`: `a`, `device`: [\n" devices "]}]"
#define FIRST "{`device_id`: 0, `rank_id`: 0}"

TEST(refusals_name_the_line_and_the_cause)
{
    static const char *const cases[][2] = {
        {"", "table: no device is listed"},
        {"{`name`: `a profile`}", "it has no server_list, rank_list"},
        {"{`server_list`: []}", "table:1: server_list: must be a list"},
        {"{`rank_list`: [7]}", "rank_list.0: must be an object"},
        {SERVER(FIRST ",\n{`device_id`: 1, `rank_id`: 0}") "}",
         "table:3: server_list.0.device.1.rank_id: rank 0 is listed twice"},
        {SERVER(FIRST ", {`device_id`: 0, `rank_id`: 1}") "}", "device 0 of server 'a' is listed"},
        {SERVER(FIRST ", {`device_id`: 1, `rank_id`: 2}") "}", "rank_id 1 is missing"},
        {SERVER("{`device_id`: 0}") "}", "table:2: server_list.0.device.0.rank_id: is missing"},
        {SERVER("{`device_id`: -1, `rank_id`: 0}") "}", "device_id"},
        {SERVER("{`device_id`: 0.5, `rank_id`: 0}") "}", "device_id"},
        {SERVER("{`device_id`: 0, `rank_id`: 0, `device_ip`: `x.x.x.x`}") "}", "not an IP address"},
        {SERVER(FIRST) ",\n`server_count`: `2`}", "table:3: server_count: says 2"},
        {SERVER(FIRST) ", `status`: `initializing`}", "may be unfinished"},
        {SERVER(FIRST) ", `version`: `3.0`}", "3.0 is newer"},
        {SERVER(FIRST) ", `super_pod_list`: [{`server_list`: [{`server_id`: `z`}]}]}",
         "server 'z' is not in server_list"},
        {"{`rank_list`: [{`device_id`: 0}, {`device_id`: 1, `rank_id`: 1}]}", "not for the first"},
        {"address_0=192.0.2.1\naddress_0=192.0.2.2", "table:2: address_0 was already given"},
        {"address_0=192.0.2.1\n\naddress_1=192.0.2", "table:3: address_1: '192.0.2' is not"},
        {"node0 slots 16", "table:1: neither a rank table"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        assert_table_refused(cases[i][0], cases[i][1]);
    }
}

TEST(reads_the_published_tables)
{
    static const struct {
        const char *name;
        guint devices;
        guint servers;
        const char *last_server;
        int last_device;
        const char *last_address;
    } cases[] = {
        {"ranktables/a2-v1.0-2server.json", 4, 2, "node_1", 1, "192.0.2.4"},
        {"ranktables/a3-superpod-v1.2-4server.json", 16, 4, "node_3", 3, "192.0.2.20"},
        {"ranktables/a3-typical-v1.0.json", 4, 2, "node_1", 1, "192.0.2.6"},
        {"ranktables/hccn-8dev.conf", 8, 1, "", 7, "192.0.2.8"},
        {"ranktables/rootinfo-v2.0.json", 2, 1, "az0-rack0", 1, "none"},
        {"ranktables/v1.0-empty-device-ip.json", 8, 1, "0", 7, "none"},
        {"ranktables/v2.0-rank_list.json", 2, 1, "az0-rack0", 1, "none"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        const char *path = shared_path(cases[i].name);
        g_autoptr(GError) error = NULL;
        g_autoptr(lf_rank_table) table = lf_rank_table_load(path, &error);
        assert_no_error(error);
        assert_int_equal(table->devices->len, cases[i].devices);
        assert_int_equal(table->servers->len, cases[i].servers);
        assert_device(table, cases[i].devices - 1, cases[i].last_server, cases[i].last_device,
                      cases[i].last_address);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(devices_come_in_the_order_of_their_ranks),
        cmocka_unit_test(groups_of_instances_are_ranked_by_their_ids_or_in_order),
        cmocka_unit_test(a_prefill_pool_comes_before_its_decode_pool),
        cmocka_unit_test(takes_a_table_as_people_type_it),
        cmocka_unit_test(version_2_gives_the_first_switched_ipv4_address),
        cmocka_unit_test(root_info_without_ranks_describes_one_server),
        cmocka_unit_test(reads_hccn_conf_as_windows_saves_it),
        cmocka_unit_test(refusals_name_the_line_and_the_cause),
        cmocka_unit_test(reads_the_published_tables),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
