#include "core/json.h"
#include "tests/fuzz/harness.h"

#include <string.h>

void fuzz(const fuzz_input *input)
{
    GError *error = NULL;
    g_autoptr(json_t) json = lf_json_parse(input->text, "input.json", &error);
    if (accepted(json, &error)) {
        g_autofree char *text = lf_json_format(json);
        g_autoptr(json_t) again = lf_json_parse(text, "again", NULL);
        require(json_equal(json, again), "changes when it is written and read: %s", text);
    }
    require(lf_json_line(input->text, "tiers.1.name") <= strlen(input->text) + 1,
            "a line beyond the text");
}
