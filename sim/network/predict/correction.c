/* A time is a fixed cost plus a time for the bytes, and the correction has a part for each. It is
 * found on the links as they were measured, so no what-if can change it. Each step below rises with
 * the physics and with the size, and at most in proportion. That is why a worse link is never
 * faster, a small change of a figure is a small change of a time, and times do not zigzag. */
#include "sim/network/predict/correction.h"

#include "sim/network/curve.h"

/* The distance, in doublings of the group, at which a correction has faded to half. */
static const double HALF_FADED_DOUBLINGS = 3;
/* Between two groups of a real A3 table, steps explain fixed costs up to about twice each other,
 * and a change of protocol makes them this many times each other or more. */
static const double SWITCH_OF_PROTOCOL = 3;
/* Half-widths in logarithm, set so that the intervals hold the held-out groups of a real A3 table.
 * The first three are for a group twice or half the size of the only anchor. */
static const double BEYOND_RATE = 0.35;
static const double BEYOND_PROTOCOL = 0.7;
static const double BEYOND_KNOWN_ALGORITHM = 0.1;
static const double BEYOND_TIER = 0.3;
static const double BETWEEN_RATE = 0.08;
static const double BETWEEN_PROTOCOL = 0.4;
static const double BETWEEN_PER_DISAGREEMENT = 0.35;
/* On a flat stretch of a curve, the bytes may still take up to this share of the time. */
static const double LOST_IN_NOISE = 0.02;
/* Device times have been this many times below the least that an eager timing allowed. */
static const double UNKNOWN_FIXED_COST = 3;

typedef struct {
    double fixed_s;
    double bytes_s;
} parts;

typedef struct {
    parts time;
    double on_wire_s;  /* of the bytes' time; the rest is a protocol's overhead */
    double wire_share; /* 1, or less where the anchor itself was faster than its wires */
    double low;        /* the interval, as factors on the time */
    double high;
} reading;

static double total(parts time)
{
    return time.fixed_s + time.bytes_s;
}

/* At least one byte, so that the bytes' part can be divided by. */
static parts physics_of(const lf_fabric *fabric, lf_transfer transfer)
{
    transfer.bytes = fmax(transfer.bytes, 1);
    double seconds = lf_fabric_seconds(fabric, &transfer);
    transfer.bytes = 0;
    double fixed_s = lf_fabric_seconds(fabric, &transfer);
    return (parts){fixed_s, seconds - fixed_s};
}

/* Libraries switch protocol by the whole buffer, and an all-gather's size is one shard of it. */
static lf_transfer like_transfer(const lf_curve *curve, const lf_transfer *transfer)
{
    double shards =
        curve->op == LF_OP_ALL_GATHER ? (double)transfer->shape.ranks / curve->shape.ranks : 1;
    return lf_curve_transfer(curve, transfer->bytes * shards);
}

static double wire_share_of(const lf_query *query, const lf_curve *curve, lf_transfer like)
{
    if (curve->shape.tier != query->transfer->shape.tier) {
        return 1;
    }
    like.bytes = CLAMP(like.bytes, curve->bytes[0], curve->bytes[curve->knots - 1]);
    return fmin(lf_curve_least_seconds(curve, like.bytes) / lf_wire_seconds(query->measured, &like),
                1);
}

/* An eager curve only bounds a graph's fixed cost. Its largest size bounds the rate from both
 * sides, as the host's cost may be added to the transfer or hidden behind it. */
static reading without_host(reading eager, const lf_curve *curve, double bytes, parts physics)
{
    int last = curve->knots - 1;
    double share = fmax(bytes, 1) / curve->bytes[last];
    double fixed_s = fmin(physics.fixed_s, eager.time.fixed_s);
    double least_s = share * fmax(curve->seconds[last] - eager.time.fixed_s, 0);
    double most_s = share * fmax(curve->seconds[last] - fixed_s, 0);
    reading graph = eager;
    graph.time = (parts){fixed_s, fmin(fmax(physics.bytes_s, least_s), most_s)};
    graph.on_wire_s = graph.time.bytes_s;
    graph.low *=
        (fixed_s / UNKNOWN_FIXED_COST + graph.time.bytes_s * exp(-BEYOND_RATE)) / total(graph.time);
    graph.high *= fmax(total(eager.time) / total(graph.time), exp(LF_UNCERTAINTY_OF_PHYSICS));
    return graph;
}

/* Another group's protocols switch at other sizes, so for such a one the spikes are cut off. */
static double anchor_seconds(const lf_query *query, const lf_curve *curve, double bytes,
                             double fixed_s, parts physics)
{
    if (bytes > curve->bytes[curve->knots - 1]) {
        return lf_curve_seconds_beyond(curve, bytes, physics.bytes_s / bytes);
    }
    double inside = fmax(bytes, curve->bytes[0]);
    double seconds = query->anchors.is_own ? lf_curve_seconds(curve, inside)
                                           : lf_curve_least_seconds(curve, inside);
    return bytes < inside ? seconds - fmax(seconds - fixed_s, 0) * (1 - bytes / inside) : seconds;
}

/* What `curve` says of its own group, in the transfer's mode. */
static reading read_anchor(const lf_query *query, const lf_curve *curve, lf_transfer like,
                           parts physics)
{
    double bytes = like.bytes;
    double fixed_s = lf_curve_fixed_seconds(curve, physics.fixed_s);
    double seconds = anchor_seconds(query, curve, bytes, fixed_s, physics);
    double at_full_rate_s =
        bytes * curve->seconds[curve->knots - 1] / curve->bytes[curve->knots - 1];
    double bytes_s = fmax(seconds - fixed_s,
                          fmin(fmin(at_full_rate_s, physics.bytes_s), LOST_IN_NOISE * seconds));
    lf_estimate spread = lf_curve_estimate(curve, bytes);
    double by_launch =
        lf_or_else(lf_curve_launch_seconds(curve, query->launch, bytes) / spread.value, 1);
    reading read = {
        .time = {by_launch * (seconds - bytes_s), by_launch * bytes_s},
        .on_wire_s = by_launch * fmin(bytes_s, fmax(at_full_rate_s, physics.bytes_s)),
        .wire_share = wire_share_of(query, curve, like),
        .low = spread.low / spread.value,
        .high = fmax(spread.high / spread.value,
                     bytes < curve->bytes[0] ? curve->high_s[0] / seconds : 1),
    };
    if (!lf_modes_clash(curve->mode, query->transfer->mode)) {
        return read;
    }
    if (curve->mode == LF_MODE_EAGER) {
        return without_host(read, curve, bytes, physics);
    }
    read.high += LF_MOST_HOST_COST_S / total(read.time);
    return read;
}

/* A library's overhead beyond the physics stays as it is, and one that beats the physics takes
 * fewer steps, and so feels less of a change. */
static double shifted(double fixed_s, double from_s, double to_s)
{
    return fixed_s + (to_s - from_s) * fmin(fixed_s / from_s, 1);
}

/* Slower wires stretch only the time on the wire. Faster ones shrink all of it, or a protocol's
 * flat overhead would fall with size. */
static void stretch_bytes(reading *read, double ratio)
{
    read->time.bytes_s += (ratio - 1) * (ratio > 1 ? read->on_wire_s : read->time.bytes_s);
    read->on_wire_s *= ratio;
}

static double doublings_between(const lf_shape *a, const lf_shape *b)
{
    double most = lf_factor_between(a->ranks, b->ranks);
    for (int tier = 0; tier < LF_MAX_DIMENSIONS && a->span[tier] > 0; tier++) {
        most = fmax(most, lf_factor_between(a->span[tier], b->span[tier]));
    }
    return log2(most);
}

/* On unknown links, steps and bus bytes still tell how two groups of one tier compare. */
static parts bare_physics(const lf_transfer *transfer)
{
    int ranks = transfer->shape.ranks;
    return (parts){log2(ranks), lf_bus_factor(transfer->op, ranks) * fmax(transfer->bytes, 1)};
}

/* An anchor's reading, with the physics of its own group and of the transfer's. */
typedef struct {
    reading read;
    parts from;
    parts to;
    bool is_bare;
} passage;

static passage passage_from(const lf_query *query, const lf_curve *curve, parts physics)
{
    lf_transfer like = like_transfer(curve, query->transfer);
    parts from = physics_of(query->measured, like);
    reading read = read_anchor(query, curve, like, from);
    if (isnan(total(from) + total(physics)) && curve->shape.tier == query->transfer->shape.tier) {
        return (passage){read, bare_physics(&like), bare_physics(query->transfer), true};
    }
    return (passage){read, from, physics, false};
}

/* A library pays its overhead once, and a smaller group less of it. Each step of linkfit's own
 * algorithms pays theirs. */
static double carried_fixed_seconds(const passage *way, const lf_curve *curve)
{
    bool keeps_overhead = !way->is_bare && curve->algorithm == LF_ALGORITHM_LIBRARY &&
                          way->to.fixed_s >= way->from.fixed_s;
    return keeps_overhead || way->from.fixed_s == 0
               ? shifted(way->read.time.fixed_s, way->from.fixed_s, way->to.fixed_s)
               : way->read.time.fixed_s * way->to.fixed_s / way->from.fixed_s;
}

static void widen(reading *read, double uncertainty)
{
    lf_estimate wider = lf_widen((lf_estimate){1, read->low, read->high}, uncertainty);
    read->low = wider.low;
    read->high = wider.high;
}

/* How much protocols, which change with the group, decide a time: 1 within a few times its fixed
 * cost, and towards 0 as the bytes take over. */
static double protocol_weight(parts time)
{
    return fmin(2 * sqrt(time.fixed_s / total(time)), 1);
}

/* A larger group keeps all that slowed a smaller one. */
static double faded(double seconds, double physics_s, double trust, bool is_larger)
{
    double mixed_s = lf_or_else(trust * seconds + (1 - trust) * physics_s, seconds);
    return is_larger && mixed_s < seconds ? seconds : mixed_s;
}

static reading from_one_side(const lf_query *query, parts physics)
{
    const lf_curve *curve = query->anchors.nearest;
    const lf_shape *shape = &query->transfer->shape;
    passage way = passage_from(query, curve, physics);
    reading read = way.read;
    read.time.fixed_s = carried_fixed_seconds(&way, curve);
    stretch_bytes(&read, way.to.bytes_s / way.from.bytes_s);
    if (query->anchors.is_own) {
        return read;
    }
    double doublings = doublings_between(shape, &curve->shape);
    double trust = 1 / (1 + pow(doublings / HALF_FADED_DOUBLINGS, 2));
    bool is_larger = shape->ranks >= curve->shape.ranks && shape->tier <= curve->shape.tier;
    /* No faster tier is trusted to save more of the fixed cost than fewer steps do. */
    double steps_left = fmin(log2(shape->ranks) / log2(curve->shape.ranks), 1);
    read.time.fixed_s = fmax(faded(read.time.fixed_s, physics.fixed_s, trust, is_larger),
                             steps_left * way.read.time.fixed_s);
    read.time.bytes_s = faded(read.time.bytes_s, physics.bytes_s, trust, is_larger);
    read.on_wire_s = faded(read.on_wire_s, physics.bytes_s, trust, is_larger);
    double uncertainty = curve->algorithm == LF_ALGORITHM_LIBRARY
                             ? BEYOND_RATE + BEYOND_PROTOCOL * protocol_weight(read.time)
                             : BEYOND_KNOWN_ALGORITHM;
    widen(&read,
          uncertainty * sqrt(doublings) + (shape->tier == curve->shape.tier ? 0 : BEYOND_TIER));
    return read;
}

/* The mean of two speeds leans to the faster. */
static double harmonic_mean(double a, double b, double share_of_b)
{
    return 1 / ((1 - share_of_b) / a + share_of_b / b);
}

/* Fixed costs that are alike grow step by step. One that jumps has switched to a slower protocol,
 * which a library puts off while it can. So the mean goes from arithmetic to harmonic. */
static double fixed_cost_between(double a_s, double b_s, double share_of_b)
{
    double jump = fmin(log(lf_factor_between(a_s, b_s)) / log(SWITCH_OF_PROTOCOL), 1);
    return (1 - jump) * (a_s + share_of_b * (b_s - a_s)) +
           jump * harmonic_mean(a_s, b_s, share_of_b);
}

/* Between two groups the physics counts only as far as the bytes, not protocols, decide the time.
 */
static reading bracketing(const lf_query *query, const lf_curve *curve, parts physics)
{
    passage way = passage_from(query, curve, physics);
    stretch_bytes(&way.read,
                  pow(way.to.bytes_s / way.from.bytes_s, 1 - protocol_weight(way.read.time)));
    return way.read;
}

static reading from_both_sides(const lf_query *query, parts physics)
{
    const lf_anchors *anchors = &query->anchors;
    reading a = bracketing(query, anchors->nearest, physics);
    reading b = bracketing(query, anchors->across, physics);
    double share = log((double)query->transfer->shape.ranks / anchors->nearest->shape.ranks) /
                   log((double)anchors->across->shape.ranks / anchors->nearest->shape.ranks);
    reading read = {
        .time = {fixed_cost_between(a.time.fixed_s, b.time.fixed_s, share),
                 harmonic_mean(a.time.bytes_s, b.time.bytes_s, share)},
        .on_wire_s = harmonic_mean(a.on_wire_s, b.on_wire_s, share),
        .wire_share = fmin(a.wire_share, b.wire_share),
        .low = a.low + share * (b.low - a.low),
        .high = a.high + share * (b.high - a.high),
    };
    double uncertainty = BETWEEN_RATE + BETWEEN_PROTOCOL * protocol_weight(read.time) +
                         BETWEEN_PER_DISAGREEMENT * fabs(log(total(a.time) / total(b.time)));
    widen(&read, uncertainty * 2 * sqrt(share * (1 - share)));
    return read;
}

lf_estimate lf_corrected_time(const lf_query *query)
{
    parts physics = physics_of(query->measured, *query->transfer);
    reading read =
        query->anchors.across ? from_both_sides(query, physics) : from_one_side(query, physics);
    if (query->changed) {
        parts changed = physics_of(query->changed, *query->transfer);
        read.time.fixed_s = shifted(read.time.fixed_s, physics.fixed_s, changed.fixed_s);
        stretch_bytes(&read, changed.bytes_s / physics.bytes_s);
    }
    const lf_fabric *present = query->changed ? query->changed : query->measured;
    double wire_s = read.wire_share * lf_wire_seconds(present, query->transfer);
    double seconds = wire_s > total(read.time) ? wire_s : total(read.time);
    return (lf_estimate){seconds, fmax(seconds * read.low, wire_s), seconds * read.high};
}
