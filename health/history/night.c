/* One night: its date, its thinned profile and its file. */
#include "health/history/nights.h"

#include "core/file.h"
#include "sim/network/curve.h"

#include <math.h>
#include <string.h>

/* Every night has its times at the same sizes, whatever sizes it measured. */
#define SIZE_STEP 4.0
/* Times are kept to four digits, and sizes need thirteen. */
#define KEPT_DIGITS 4
#define FILE_DIGITS 13

static GDateTime *find_date(const char *text)
{
    g_autoptr(GRegex) pattern =
        g_regex_new("(?<!\\d)((?:19|20)\\d\\d)[-_/.]?(\\d\\d)[-_/.]?(\\d\\d)(?!\\d)"
                    "(?:[T ](\\d\\d:\\d\\d)(:\\d\\d)?[.\\d]*(Z|[-+]\\d\\d:?\\d\\d)?)?",
                    G_REGEX_RAW, 0, NULL);
    g_autoptr(GMatchInfo) match = NULL;
    if (!text || !g_regex_match(pattern, text, 0, &match)) {
        return NULL;
    }
    g_autofree char *date = g_match_info_expand_references(match, "\\1-\\2-\\3", NULL);
    g_autofree char *minutes = g_match_info_expand_references(match, "\\4", NULL);
    g_autofree char *seconds = g_match_info_expand_references(match, "\\5", NULL);
    g_autofree char *zone = g_match_info_expand_references(match, "\\6", NULL);
    g_autofree char *whole = g_strconcat(date, "T", *minutes ? minutes : "00:00",
                                         *seconds ? seconds : ":00", *zone ? zone : "Z", NULL);
    return g_date_time_new_from_iso8601(whole, NULL);
}

static lf_label format_date(GDateTime *date, const char *format)
{
    lf_label label = {""};
    g_autofree char *text = date ? g_date_time_format(date, format) : NULL;
    g_strlcpy(label.text, text ? text : "", sizeof label.text);
    return label;
}

static double day_of(GDateTime *date)
{
    return date ? (double)g_date_time_to_unix(date) / LF_DAY_S : (double)NAN;
}

bool lf_parse_day(const char *text, double *day)
{
    g_autoptr(GDateTime) date = find_date(text);
    *day = day_of(date);
    return date != NULL;
}

static lf_label format_day(double day, const char *format)
{
    g_autoptr(GDateTime) date = g_date_time_new_from_unix_utc(llround(day * LF_DAY_S));
    return format_date(date, format);
}

lf_label lf_format_day(double day)
{
    return format_day(day, "%F");
}

static GDateTime *date_of(const char *path, const lf_profile *profile)
{
    g_autofree char *name = g_path_get_basename(path);
    g_autofree char *parent = g_path_get_dirname(path);
    g_autofree char *folder = g_path_get_basename(parent);
    const char *const places[] = {lf_facts_get(profile->calibration->facts, LF_FACT_DATE), name,
                                  folder};
    GDateTime *date = NULL;
    for (size_t i = 0; !date && i < G_N_ELEMENTS(places); i++) {
        date = find_date(places[i]);
    }
    return date;
}

static double rounded(double seconds)
{
    double scale = pow(10, KEPT_DIGITS - 1 - floor(log10(seconds)));
    return round(seconds * scale) / scale;
}

static GArray *kept_sizes(const lf_curve *curve)
{
    GArray *sizes = g_array_new(FALSE, FALSE, sizeof(double));
    double least = curve->bytes[0];
    double most = curve->bytes[curve->knots - 1];
    for (int power = 0; pow(SIZE_STEP, power) < most; power++) {
        double bytes = pow(SIZE_STEP, power);
        g_array_append_vals(sizes, &bytes, bytes > least);
    }
    g_array_prepend_val(sizes, least);
    return g_array_append_vals(sizes, &most, most > least);
}

static void thin_curve(lf_curve *curve)
{
    g_autoptr(GArray) sizes = kept_sizes(curve);
    lf_curve thin = *curve;
    thin.variant = g_strdup(curve->variant);
    lf_curve_allocate(&thin, (int)sizes->len, curve->launches, 0);
    for (int knot = 0; knot < thin.knots; knot++) {
        double bytes = g_array_index(sizes, double, knot);
        lf_estimate time_s = lf_curve_estimate(curve, bytes);
        thin.bytes[knot] = bytes;
        thin.seconds[knot] = rounded(time_s.value);
        thin.low_s[knot] = rounded(time_s.low);
        thin.high_s[knot] = rounded(time_s.high);
        for (int launch = 0; launch < thin.launches; launch++) {
            lf_curve_launch(&thin, launch)[knot] =
                rounded(lf_curve_launch_seconds(curve, launch, bytes));
        }
    }
    lf_curve_clear(curve);
    *curve = thin;
}

lf_night *lf_night_new(const char *path, const lf_profile *profile)
{
    g_autoptr(GDateTime) date = date_of(path, profile);
    lf_night *night = g_new(lf_night, 1);
    *night =
        (lf_night){g_strdup(path), lf_profile_copy(profile), format_date(date, "%F"), day_of(date)};
    lf_calibration *calibration = night->profile->calibration;
    for (guint i = 0; i < calibration->curves->len; i++) {
        thin_curve(lf_calibration_curve(calibration, i));
    }
    g_ptr_array_set_size(calibration->advice, 0);
    g_free(night->profile->description);
    night->profile->description =
        g_strdup("one night of a history, with too few sizes to plan with");
    return night;
}

void lf_night_free(lf_night *night)
{
    if (night) {
        g_free(night->path);
        lf_profile_free(night->profile);
        g_free(night);
    }
}

const char *lf_night_label(const lf_night *night)
{
    return night->date.text[0] ? night->date.text : night->path;
}

bool lf_night_keep(lf_night *night, const char *folder, GError **error)
{
    lf_label stamp = format_day(night->day, "%FT%H%M%SZ");
    g_autofree char *path = g_strdup_printf("%s/%s.json", folder, stamp.text);
    for (int copy = 2; g_file_test(path, G_FILE_TEST_EXISTS); copy++) {
        g_free(path);
        path = g_strdup_printf("%s/%s_%d.json", folder, stamp.text, copy);
    }
    g_autoptr(json_t) json = lf_profile_to_json(night->profile);
    g_autofree char *compact = json_dumps(json, JSON_COMPACT | JSON_REAL_PRECISION(FILE_DIGITS));
    g_autofree char *text = g_strconcat(compact, "\n", NULL);
    if (!lf_write_file(path, text, error)) {
        return false;
    }
    g_free(night->path);
    night->path = g_steal_pointer(&path);
    return true;
}
