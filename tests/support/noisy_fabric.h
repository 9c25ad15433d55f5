/* Seeded runs of a made-up fabric with known noise and faults, for the drift and link verdicts. */
#ifndef LINKFIT_TESTS_SUPPORT_NOISY_FABRIC_H
#define LINKFIT_TESTS_SUPPORT_NOISY_FABRIC_H

#include "health/drift/drift.h"
#include "health/links/links.h"

/* What the noise between launches is drawn for. */
typedef enum { NOISE_BY_LAUNCH, NOISE_BY_TIER, NOISE_BY_CELL, NOISE_KINDS } noise_kind;

/* On the default 2x8x2 grid: ping-pong, stream and two collectives on each of its three tiers. */
typedef struct {
    int launches;
    int repeats;
    int size_step; /* the factor from one size to the next, from 8 B */
    uint64_t most_bytes;
    double between; /* deviations of log time */
    double within;
    noise_kind kind;
    int slow_tier;
    double slowdown;          /* of all that tier's times; 0 for none */
    double transfer_slowdown; /* of the part that grows with size; 0 for none */
    double largest_slowdown;  /* of that part at the largest size alone; 0 for none */
    bool only_pingpong;
} noisy_sweep;

/* A factor whose logarithm has this deviation. */
double draw_noise(GRand *random, double deviation);

/* Five launches of five repeats, with 1% noise between launches and 3% within. */
noisy_sweep usual_sweep(void);
lf_run *make_sweep(const noisy_sweep *sweep, GRand *random);
lf_profile *fit_sweep(lf_run *run);
lf_drift *drift_between(const noisy_sweep *baseline, const noisy_sweep *current, GRand *random);

/* Two runs of one unchanged fabric, for a test to alter. */
typedef struct {
    lf_run *baseline;
    lf_run *current;
} two_runs;

two_runs measure_twice(noisy_sweep sweep);
/* Frees the runs. */
lf_drift *compare_with(two_runs runs, lf_drift_settings settings);

/* Ranks from `first` to `last` on one side, and from `peer_first` to `peer_last` on the other. */
typedef struct {
    int first, last;
    int peer_first, peer_last;
    int tier; /* -1: all */
    lf_direction direction;
    double slowdown; /* 0 ends a list */
    double share;    /* of the timings; 0 for all */
    bool only_together;
} planted_fault;

enum { MOST_FAULTS = 4, ANY_RANK = LF_MAX_RANKS };

typedef struct {
    const char *grid;
    lf_op op; /* a ping-pong is timed in one order only */
    int repeats;
    bool retest;   /* as the bench does it; else the rows have no phase, as in a typed run */
    double within; /* deviations of log time: of one timing, of a link, of a port */
    double of_link;
    double of_port;
    double outliers; /* the share of timings that take 2 to 10 times as long */
    planted_fault faults[MOST_FAULTS + 1];
} noisy_scan;

/* The bench's scan of a healthy 2x8x2 grid, with 3% noise in a timing and 1% between links. */
noisy_scan usual_scan(void);
planted_fault slow_port(int rank, int tier, double slowdown);
planted_fault slow_link(int rank, int peer, double slowdown);
lf_links *judge_scan(const noisy_scan *scan, GRand *random);

#endif
