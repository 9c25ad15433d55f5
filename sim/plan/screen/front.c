#include "sim/plan/screen/front.h"

static const double ROUNDING = 1 + 1e-9;

GArray *lf_front_new(void)
{
    return g_array_new(FALSE, FALSE, sizeof(lf_candidate));
}

static guint count_no_slower(const GArray *front, double tpot_s)
{
    guint low = 0;
    guint high = front->len;
    while (low < high) {
        guint middle = low + (high - low) / 2;
        if (lf_front_at(front, middle)->service.tpot_s <= tpot_s * ROUNDING) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

bool lf_front_covers(const GArray *front, double tpot_s, double requests_ps)
{
    guint count = count_no_slower(front, tpot_s);
    return count > 0 &&
           lf_front_at(front, count - 1)->service.requests_ps * ROUNDING >= requests_ps;
}

void lf_front_offer(GArray *front, const lf_candidate *candidate)
{
    if (lf_front_covers(front, candidate->service.tpot_s, candidate->service.requests_ps)) {
        return;
    }
    guint place = count_no_slower(front, candidate->service.tpot_s);
    guint end = place;
    if (place > 0 &&
        lf_front_at(front, place - 1)->service.tpot_s * ROUNDING >= candidate->service.tpot_s) {
        place--;
    }
    while (end < front->len && lf_front_at(front, end)->service.requests_ps <=
                                   candidate->service.requests_ps * ROUNDING) {
        end++;
    }
    g_array_remove_range(front, place, end - place);
    g_array_insert_vals(front, place, candidate, 1);
}

bool lf_has_layouts(const GArray *candidates, const lf_deployment *deployment)
{
    for (guint i = 0; candidates && i < candidates->len; i++) {
        if (lf_same_layouts(&lf_front_at(candidates, i)->deployment, deployment)) {
            return true;
        }
    }
    return false;
}
