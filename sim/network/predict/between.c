#include "sim/network/predict/other_groups.h"

#include <math.h>

/* Half-widths in logarithm, set so that the intervals hold the held-out groups of real A3 tables;
 * docs/accuracy.md says how often they do. */
static const double RATE_DOUBT = 0.08;
static const double PROTOCOL_DOUBT = 0.4;
static const double DOUBT_PER_DISAGREEMENT = 0.35;
/* Time that grows faster than this power of the group size may have switched algorithm. */
static const double PLAIN_GROWTH = 0.5;
/* How far the chord follows the trends of the groups further out. */
static const double CORNER_SHARE = 0.5;

/* A measured group, in logarithms; NaN where there is none. */
typedef struct {
    double ranks;
    double seconds;
} neighbour;

static neighbour read_neighbour(const lf_query *query, const lf_curve *curve)
{
    if (!curve) {
        return (neighbour){NAN, NAN};
    }
    return (neighbour){log(curve->shape.ranks),
                       log(lf_curve_seconds(curve, lf_like_bytes(query, curve)))};
}

static double growth(neighbour a, neighbour b)
{
    return (b.seconds - a.seconds) / (b.ranks - a.ranks);
}

/* How far the logarithm of the time at `ranks` lies above the chord of near[1] and near[2]. */
static double off_chord(const neighbour near[4], double ranks)
{
    double below = growth(near[0], near[1]);
    double across = growth(near[1], near[2]);
    double above = growth(near[2], near[3]);
    double from_low = ranks - near[1].ranks;
    double to_high = near[2].ranks - ranks;

    /* Growth that the groups further out do not share is a switch to a slower algorithm, which a
     * library puts off as long as it can: at least up to halfway. */
    double trend = fmin(fabs(below), fabs(above));
    double switched = fabs(across) - fmax(trend, PLAIN_GROWTH);
    if (!isnan(trend) && switched > 0) {
        return -switched * fmin(from_low, to_high);
    }
    if (isnan(below)) {
        return 0;
    }
    /* Steps and traffic both level off, so the trend past the largest group is taken as flat. */
    double by_below = (below - across) * from_low;
    double by_above = (across - (isnan(above) ? 0 : above)) * to_high;
    double corner = CLAMP(0, fmin(by_below, by_above), fmax(by_below, by_above));
    double to_ends[] = {-across * from_low, across * to_high};
    return CORNER_SHARE * CLAMP(corner, fmin(to_ends[0], to_ends[1]), fmax(to_ends[0], to_ends[1]));
}

static lf_estimate blend(lf_estimate a, lf_estimate b, double share)
{
    double seconds = a.value * pow(b.value / a.value, share);
    return (lf_estimate){
        .value = seconds,
        .low = seconds * ((1 - share) * a.low / a.value + share * b.low / b.value),
        .high = seconds * ((1 - share) * a.high / a.value + share * b.high / b.value),
    };
}

/* On the same switched links, a smaller group moves a byte no slower than a larger one. That says
 * more than a neighbour on other links does. */
static double ceiling_s(const lf_query *query, const lf_curve *inside, const lf_curve *around)
{
    int tier = query->transfer.shape.tier;
    if (inside->shape.tier == tier || around->shape.tier != tier ||
        query->profile->tiers[tier].type == LF_TIER_FULL_MESH) {
        return INFINITY;
    }
    return lf_query_read(query, around, lf_same_traffic_bytes(query, around)).value;
}

lf_estimate lf_interpolate_groups(const lf_query *query, const lf_curve *inside,
                                  const lf_curve *around)
{
    lf_estimate low = lf_query_read(query, inside, lf_like_bytes(query, inside));
    lf_estimate high = lf_query_read(query, around, lf_like_bytes(query, around));
    const neighbour near[] = {
        read_neighbour(query, lf_curve_inside(query, &inside->shape)),
        {log(inside->shape.ranks), log(low.value)},
        {log(around->shape.ranks), log(high.value)},
        read_neighbour(query, lf_curve_around(query, &around->shape)),
    };
    double ranks = log(query->transfer.shape.ranks);
    double share = (ranks - near[1].ranks) / (near[2].ranks - near[1].ranks);
    lf_estimate chord = blend(low, high, share);
    double seconds =
        fmin(chord.value * exp(off_chord(near, ranks)), ceiling_s(query, inside, around));

    double protocols =
        fmax(lf_protocol_weight(inside, low.value), lf_protocol_weight(around, high.value));
    double doubt = RATE_DOUBT + PROTOCOL_DOUBT * protocols +
                   DOUBT_PER_DISAGREEMENT * fabs(near[2].seconds - near[1].seconds);
    return lf_widen(lf_scale(chord, seconds / chord.value), doubt * 2 * sqrt(share * (1 - share)));
}
