/* Recursive doubling. Where its pairs line up with the units of the grid, all members keep in step.
 * Elsewhere they drift apart and meet the messages of other steps, so those are followed in time.
 */
#include "runs/blocks.h"
#include "sim/network/fabric/algorithms.h"
#include "sim/network/fabric/paths.h"

/* Loads are counted anew no sooner than after this share of the time so far, for each member. That
 * bounds the work on a large group, and delays no message. */
static const double RECOUNT_SHARE_PER_MEMBER = 2e-5;

enum { NO_PEER = -1, HAND_IN = 0 };

typedef enum { IDLE, STARTING, FLOWING } message_state;

typedef struct {
    message_state state;
    lf_path path;
    lf_hop hop; /* at which `bytes_ps` was found */
    double bytes_ps;
    double bytes_left; /* at `since_s` */
    double since_s;
    int waiting_sender; /* NO_PEER after an eager send */
} message;

/* Neighbours that keep in step, as they fill whole boards or nodes. The first stands for all. */
typedef struct {
    int step;
    int awaited; /* messages of that step; 0 until its peer has come */
    double clock_s;
    message incoming;
} party;

/* The outsiders hand their data in, the core takes a step for each distance, and then hands back.
 */
typedef struct {
    const lf_members *members;
    lf_op op;
    double bytes;
    int core;
    int hand_back; /* the last step */
    int grain;     /* the members of a party */
    party *parties;
    lf_link_loads *loads;
} schedule;

static bool is_power_of_two(int number)
{
    return (number & (number - 1)) == 0;
}

/* A bit of the index is a bit of one digit as long as the blocks are powers of two. This gives the
 * outermost tier for which that holds. */
static int last_aligned_tier(const lf_members *members)
{
    int tier = members->fabric->grid.dimensions - 1;
    while (tier > members->shape->tier && is_power_of_two(lf_members_around(members, tier))) {
        tier--;
    }
    return tier;
}

/* An uneven group, such as 12.5 servers, still has parties if it is evenly spaced, and cut by
 * powers of two into like blocks. Inside a block's reach no link may be shared. */
static int uneven_grain(const lf_members *members)
{
    const int *ranks = members->ranks;
    int outermost = members->shape->tier;
    int grain = members->block[outermost];
    int stride = members->size > 1 ? ranks[1] - ranks[0] : 1;
    bool alike = is_power_of_two(members->unit[outermost]) && is_power_of_two(stride) &&
                 is_power_of_two(grain) && ranks[0] / stride % grain == 0;
    for (int i = 2; alike && i < members->size; i++) {
        alike = ranks[i] - ranks[i - 1] == stride;
    }
    for (int tier = outermost; alike && tier < members->fabric->grid.dimensions; tier++) {
        const lf_fabric_tier *links = &members->fabric->tiers[tier];
        alike = members->block[tier] == grain ||
                (links->uplink_ratio <= 1 && links->spine_ratio <= 1 && !links->forwards);
    }
    return alike ? grain : 1;
}

static lf_hop aligned_hop(const lf_members *members, int distance)
{
    int tier = members->shape->tier;
    while (distance < members->block[tier]) {
        tier++;
    }
    return (lf_hop){tier, LF_SAME_RAIL, members->block[tier], 1, 1};
}

static int distance_at(const schedule *plan, int step)
{
    if (step == HAND_IN || step == plan->hand_back) {
        return plan->core;
    }
    return plan->op == LF_OP_REDUCE_SCATTER ? plan->core >> step : 1 << (step - 1);
}

static int peer_at(const schedule *plan, int step, int index)
{
    int distance = distance_at(plan, step);
    int member = index % plan->members->size;
    int peer = member ^ distance;
    int limit = distance == plan->core ? plan->members->size : plan->core;
    return MAX(member, peer) < limit ? index - member + peer : NO_PEER;
}

/* All-gather sends the slices that the sender has so far, reduce-scatter those that the receiver
 * will keep, and all-reduce everything. A member of the core also answers for its outsider. */
static double message_bytes(const schedule *plan, int step, int sender, int receiver)
{
    bool gathers = plan->op == LF_OP_ALL_GATHER;
    int distance = distance_at(plan, step);
    double slice = plan->bytes / plan->members->size;
    if (plan->op == LF_OP_ALL_REDUCE) {
        return plan->bytes;
    }
    if (distance == plan->core) {
        return gathers == (step == HAND_IN) ? slice : plan->bytes;
    }
    int first = (gathers ? sender : receiver) % plan->members->size / distance * distance;
    int outsiders = plan->members->size - plan->core - first;
    return slice * (distance + CLAMP(outsiders, 0, distance));
}

static party *party_of(const schedule *plan, int index)
{
    return &plan->parties[index / plan->grain];
}

static void send_message(const schedule *plan, int sender, int receiver, double start_s)
{
    party *from = party_of(plan, sender);
    party *to = party_of(plan, receiver);
    message *sent = &to->incoming;
    sent->path = lf_path_between(plan->loads, sender, receiver);
    sent->hop = lf_path_hop(plan->loads, &sent->path);
    lf_hop_cost cost = lf_time_hop(plan->members, sent->hop);
    sent->state = STARTING;
    sent->bytes_ps = cost.bandwidth_bytes_ps;
    sent->bytes_left = message_bytes(plan, from->step, sender, receiver);
    sent->since_s = start_s + cost.latency_s;
    sent->waiting_sender = sent->bytes_left < LF_EAGER_LIMIT_BYTES ? NO_PEER : sender;
    to->awaited++;
    from->awaited += sent->waiting_sender != NO_PEER;
}

static void meet(const schedule *plan, int lower, int upper)
{
    int step = party_of(plan, lower)->step;
    double start_s = lf_slower(party_of(plan, lower)->clock_s, party_of(plan, upper)->clock_s);
    if (step != HAND_IN) {
        send_message(plan, lower, upper, start_s);
    }
    if (step != plan->hand_back) {
        send_message(plan, upper, lower, start_s);
    }
    /* An eager sender that expects nothing has no more to do here. */
    if (step == HAND_IN && party_of(plan, upper)->awaited == 0) {
        party_of(plan, upper)->step = plan->hand_back;
    }
}

/* Takes a party to its next step with another party, which starts once both are there. */
static void go_on(const schedule *plan, int index)
{
    party *own = party_of(plan, index);
    while (++own->step <= plan->hand_back) {
        int distance = distance_at(plan, own->step);
        int peer = peer_at(plan, own->step, index);
        if (peer != NO_PEER && distance < plan->grain) {
            own->clock_s += lf_hop_seconds(plan->members, aligned_hop(plan->members, distance),
                                           message_bytes(plan, own->step, index, peer));
        } else if (peer != NO_PEER) {
            if (party_of(plan, peer)->step == own->step) {
                meet(plan, MIN(index, peer), MAX(index, peer));
            }
            return;
        }
    }
}

static void stop_waiting(const schedule *plan, int index, double at_s)
{
    party *own = party_of(plan, index);
    own->clock_s = lf_slower(own->clock_s, at_s);
    if (--own->awaited == 0) {
        go_on(plan, index);
    }
}

/* When it next starts to flow or arrives, at its present share of the uplinks. */
static double next_change_s(const schedule *plan, message *sent)
{
    if (sent->state == STARTING) {
        return sent->since_s;
    }
    lf_hop hop = lf_path_hop(plan->loads, &sent->path);
    if (memcmp(&hop, &sent->hop, sizeof hop) != 0) {
        sent->hop = hop;
        sent->bytes_ps = lf_time_hop(plan->members, hop).bandwidth_bytes_ps;
    }
    return sent->since_s + sent->bytes_left / sent->bytes_ps;
}

static void carry(const schedule *plan, int receiver, message *sent, double until_s)
{
    double arrival_s = sent->since_s + sent->bytes_left / sent->bytes_ps;
    if (sent->since_s > until_s) {
        return;
    }
    if (sent->state == STARTING) {
        sent->state = FLOWING;
        lf_path_load(&sent->path, 1);
    } else if (arrival_s > until_s) {
        sent->bytes_left -= (until_s - sent->since_s) * sent->bytes_ps;
        sent->since_s = until_s;
    } else {
        sent->state = IDLE;
        lf_path_load(&sent->path, -1);
        if (sent->waiting_sender != NO_PEER) {
            stop_waiting(plan, sent->waiting_sender, arrival_s);
        }
        stop_waiting(plan, receiver, arrival_s);
    }
}

/* Moves all messages on to the next change of load. False once none is under way. */
static bool advance(const schedule *plan, int count)
{
    bool under_way = false;
    double next_s = INFINITY;
    for (int i = 0; i < count; i++) {
        message *sent = &plan->parties[i].incoming;
        if (sent->state != IDLE) {
            double change_s = next_change_s(plan, sent);
            next_s = MIN(change_s, next_s);
            under_way = true;
        }
    }
    double until_s = next_s * (1 + RECOUNT_SHARE_PER_MEMBER * plan->members->size);
    for (int i = 0; i < count; i++) {
        message *sent = &plan->parties[i].incoming;
        if (sent->state != IDLE) {
            carry(plan, i * plan->grain, sent, until_s);
        }
    }
    return under_way;
}

static double drifting_seconds(schedule plan)
{
    int count = plan.members->size * plan.members->copies / plan.grain;
    g_autofree party *parties = plan.parties = g_new0(party, (size_t)count);
    g_auto(lf_link_loads) loads = {.members = plan.members, .grain = plan.grain};
    plan.loads = &loads;
    for (int i = 0; i < count; i++) {
        parties[i].step = HAND_IN - 1;
    }
    for (int i = 0; i < count; i++) {
        go_on(&plan, i * plan.grain);
    }
    while (advance(&plan, count)) {
    }
    double seconds = 0;
    for (int i = 0; i < count; i++) {
        seconds = lf_slower(seconds, parties[i].clock_s);
    }
    return seconds;
}

double lf_doubling_seconds(const lf_members *members, lf_op op, double bytes)
{
    int aligned = last_aligned_tier(members);
    int core = lf_doubling_core(members->size);
    schedule plan = {.members = members,
                     .op = op,
                     .bytes = bytes,
                     .core = core,
                     .hand_back = (int)g_bit_storage((gulong)core),
                     .grain = members->ranks ? uneven_grain(members) : members->block[aligned]};
    if (members->ranks || aligned != members->shape->tier || core != members->size) {
        return drifting_seconds(plan);
    }
    double seconds = 0;
    for (int step = HAND_IN + 1; step < plan.hand_back; step++) {
        int distance = distance_at(&plan, step);
        seconds += lf_hop_seconds(members, aligned_hop(members, distance),
                                  message_bytes(&plan, step, 0, distance));
    }
    return seconds;
}
