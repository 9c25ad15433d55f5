#include "reports/page/saved_plan.h"

#include <float.h>
#include <math.h>

static const char *text_of(lf_field object, const char *key)
{
    return lf_field_text(lf_required(lf_member(object, key)), "");
}

static double number_of(lf_field object, const char *key)
{
    return lf_field_number(lf_required(lf_member(object, key)), 0, DBL_MAX, NAN);
}

static const char *origin_of(lf_field root)
{
    if (lf_field_flag(lf_member(root, "stand_in"), false)) {
        return "stand-in";
    }
    return lf_member(root, "measured_on").json ? "calibrated" : "nominal";
}

bool lf_read_saved_plan(lf_document *document, lf_saved_plan *plan, GError **error)
{
    lf_field root = lf_document_root(document);
    lf_field best = lf_member(root, "best");
    lf_field_check(root, best.json || best.is_null,
                   "this is not the output of `linkfit plan --json`");
    *plan = (lf_saved_plan){
        .model = text_of(root, "model"),
        .device = text_of(root, "device"),
        .origin = origin_of(root),
        .is_conclusive = g_str_equal(text_of(root, "verdict"), "conclusive"),
        .load_ps = lf_field_number(lf_member(root, "load_requests_ps"), 0, DBL_MAX, NAN),
    };
    if (best.json) {
        plan->deployment = text_of(best, "deployment");
        plan->servers = lf_field_int(lf_required(lf_member(best, "servers")), 1, G_MAXINT, 1);
        plan->capacity_ps = number_of(best, "capacity_requests_ps");
        plan->ttft_s = number_of(best, "ttft_s");
        plan->tpot_s = number_of(best, "tpot_s");
    } else {
        plan->reason = text_of(root, "reason");
    }
    return lf_document_check(document, error);
}
