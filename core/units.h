/* Numbers with units, from text and to text. Nothing here depends on the locale. */
#ifndef LINKFIT_CORE_UNITS_H
#define LINKFIT_CORE_UNITS_H

#include "core/error.h"

#include <stdint.h>

#define LF_MILLISECOND_S 1e-3
#define LF_MICROSECOND_S 1e-6

/* Each takes the whole text, and refuses what is not finite or out of range. */
bool lf_parse_number(const char *text, double *number, GError **error);
bool lf_parse_integer(const char *text, int64_t least, int64_t most, int64_t *integer,
                      GError **error);
/* "4096", "4M" or "4MiB" (2^20), "4MB" (10^6). */
bool lf_parse_bytes(const char *text, uint64_t *bytes, GError **error);
/* "60", "60s", "500ms", "8us", "5m", "1h". */
bool lf_parse_duration(const char *text, double *seconds, GError **error);

/* Returned by value, so that `lf_format_bytes(n).text` can be an argument of printf. */
typedef struct {
    char text[64];
} lf_label;

/* All of these give "unknown" for NaN. */
lf_label lf_format_bytes(double bytes);        /* 4 MiB */
lf_label lf_format_seconds(double seconds);    /* 5.50 us */
lf_label lf_format_bandwidth(double bytes_ps); /* 24.5 GB/s */
lf_label lf_format_ratio(double ratio);        /* 0.700 */
lf_label lf_format_percent(double fraction);   /* 12.3% */
/* The shortest text that reads back as the same double. */
lf_label lf_format_exact(double number);

#endif
