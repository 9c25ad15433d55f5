#include "fit/serving/cases.h"

#include "core/file.h"
#include "runs/import/load.h"

#include <math.h>
#include <string.h>

const char *const lf_metric_names[] = {"TTFT", "TPOT", NULL};

/* Keeps every sum and product of two counts within an int. */
enum { MOST_TOKENS = 1 << 24 };

typedef struct {
    const char *path;
    bool is_json;
    const lf_case_defaults *defaults;
    GArray *cases;
    GPtrArray *warnings;
} case_reader;

static bool is_stated(const lf_record *record, lf_case_field field)
{
    return !isnan(record->number[field]);
}

static int count_or(const lf_record *record, lf_case_field field, int fallback)
{
    return is_stated(record, field) ? (int)record->number[field] : fallback;
}

static bool check_counts(const lf_record *record, GError **error)
{
    for (int field = LF_FIRST_WHOLE_FIELD; field < LF_FIRST_REAL_FIELD; field++) {
        double count = record->number[field];
        int least = field == LF_FIELD_MTP_TOKENS || field == LF_FIELD_OUTPUT_LENGTH ? 0 : 1;
        int most = field == LF_FIELD_MTP_TOKENS ? LF_MAX_MTP_TOKENS
                   : field < LF_FIELD_BATCH     ? LF_MAX_RANKS
                                                : MOST_TOKENS;
        if (!isnan(count) && (count < least || count > most || count != floor(count))) {
            return lf_refuse(error, "%s is %g; it must be a whole number from %d to %d",
                             lf_case_columns[field].name, count, least, most);
        }
    }
    return true;
}

/* A benchmark names the model by where the server found it: "/weights/Qwen3-32B/". A table may
 * name a config.json that lies beside it. */
static bool open_model(const case_reader *reader, const char *name, lf_model *model, GError **error)
{
    if (!name) {
        return lf_refuse(error, "the result does not name its model; give --model");
    }
    g_autofree char *folder = g_path_get_dirname(reader->path);
    g_autofree char *beside = g_build_filename(folder, name, NULL);
    g_autofree char *last = g_path_get_basename(name);
    if (!g_path_is_absolute(name) && g_file_test(beside, G_FILE_TEST_EXISTS)) {
        return lf_model_open(beside, model, error);
    }
    if (!g_file_test(name, G_FILE_TEST_EXISTS) && lf_model_open(last, model, NULL)) {
        return true;
    }
    bool opened = lf_model_open(name, model, error);
    g_prefix_error(error, "%s", reader->is_json ? "give --model: " : "");
    return opened;
}

static bool read_settings(const case_reader *reader, const lf_record *record, lf_workload *settings,
                          GError **error)
{
    static const char *const attention_schemes[] = {"DISABLED", "INT8", NULL};
    *settings = reader->defaults->settings;
    const char *linear = record->text[LF_FIELD_LINEAR];
    const char *attention = record->text[LF_FIELD_ATTENTION];
    int linear_scheme = (int)settings->execution.linear_quantization;
    int attention_scheme = settings->execution.quantize_attention;
    if (!open_model(reader, record->text[LF_FIELD_MODEL], &settings->model, error) ||
        (linear && !lf_parse_name(lf_linear_quantization_names, "quantisation", linear,
                                  &linear_scheme, error)) ||
        (attention && !lf_parse_name(attention_schemes, "quantisation of attention", attention,
                                     &attention_scheme, error))) {
        return false;
    }
    if (!linear && !reader->defaults->states_quantization) {
        lf_note(reader->warnings,
                "results that do not state their quantisation are taken as %s; "
                "--quantize-linear-action DISABLED is for 16-bit weights",
                lf_linear_quantization_names[linear_scheme]);
    }
    settings->execution.linear_quantization = (lf_linear_quantization)linear_scheme;
    settings->execution.quantize_attention = attention_scheme > 0;
    settings->execution.compile =
        count_or(record, LF_FIELD_COMPILE, settings->execution.compile) != 0;
    return true;
}

static bool read_layout(const lf_record *record, lf_layout *layout, GError **error)
{
    if (!is_stated(record, LF_FIELD_TP) && count_or(record, LF_FIELD_DEVICES, 0) != 1) {
        return lf_refuse(error, "the result does not state its layout; give --tp-size, with "
                                "--num-devices and --ep-size where they apply");
    }
    *layout = (lf_layout){.tp = count_or(record, LF_FIELD_TP, 1),
                          .pp = count_or(record, LF_FIELD_PP, 1),
                          .ep = count_or(record, LF_FIELD_EP, 1)};
    int dp = count_or(record, LF_FIELD_DP, 1);
    double product = (double)layout->tp * layout->pp * dp;
    layout->devices = count_or(record, LF_FIELD_DEVICES, (int)fmin(product, LF_MAX_RANKS));
    if (product > layout->devices ||
        (is_stated(record, LF_FIELD_DP) && product != layout->devices)) {
        return lf_refuse(error, "tp %d times dp %d times pp %d does not make %d devices",
                         layout->tp, dp, layout->pp, layout->devices);
    }
    return true;
}

/* A batch is prefilled together and then decoded together. Concurrent requests come one by one,
 * and unless prefill runs elsewhere each pauses the others. */
static bool read_deployment(const lf_record *record, lf_deployment *deployment, GError **error)
{
    lf_pool pool = {.replicas = 1};
    if (!read_layout(record, &pool.layout, error)) {
        return false;
    }
    bool in_step = is_stated(record, LF_FIELD_BATCH);
    if (in_step == is_stated(record, LF_FIELD_CONCURRENCY)) {
        return lf_refuse(error, "the result must state either its batch or its concurrency");
    }
    double requests = count_or(record, in_step ? LF_FIELD_BATCH : LF_FIELD_CONCURRENCY, 1);
    int dp = lf_layout_dp(&pool.layout);
    *deployment = (lf_deployment){
        .prefill = pool,
        .decode = pool,
        .disaggregated = in_step || count_or(record, LF_FIELD_DISAGGREGATED, 0),
        .mtp_tokens = count_or(record, LF_FIELD_MTP_TOKENS, 0),
    };
    deployment->prefill.batch = in_step ? (int)ceil(requests / dp) : 1;
    deployment->decode.batch = (int)ceil(requests / (dp * pool.layout.pp));
    return true;
}

static bool read_acceptance(const case_reader *reader, const lf_record *record, int mtp_tokens,
                            lf_traffic *traffic, GError **error)
{
    double tokens = record->number[LF_FIELD_TOKENS_PER_STEP];
    if (tokens < 1 || tokens > mtp_tokens + 1) {
        return lf_refuse(error,
                         "%g tokens a step cannot come from %d draft tokens; give "
                         "--num-mtp-tokens",
                         tokens, mtp_tokens);
    }
    g_auto(GStrv) usual = g_strsplit(LF_DEFAULT_MTP_ACCEPTANCE, " ", -1);
    for (int i = 0; i < mtp_tokens; i++) {
        double fallback = i < (int)g_strv_length(usual) ? g_ascii_strtod(usual[i], NULL) : 0;
        traffic->acceptance[i] = isnan(tokens) ? fallback : (tokens - 1) / mtp_tokens;
    }
    if (isnan(tokens) && mtp_tokens > 0) {
        lf_note(reader->warnings, "results that do not state tokens_per_step are taken to accept "
                                  "their draft tokens at the rates " LF_DEFAULT_MTP_ACCEPTANCE);
    }
    return true;
}

static void name_case(lf_case *measured, const char *name)
{
    g_autofree char *file = g_path_get_basename(measured->file);
    g_autofree char *place = g_strdup_printf("%s:%zu", file, measured->line);
    g_autofree char *valid = g_utf8_make_valid(name ? name : place, -1);
    for (char *character = valid; *character; character++) {
        *character = g_ascii_iscntrl(*character) ? ' ' : *character;
    }
    const char *end = NULL;
    g_utf8_validate_len(valid, MIN(strlen(valid), sizeof measured->name - 1), &end);
    g_strlcpy(measured->name, valid, (size_t)(end - valid) + 1);
}

static bool add_metric(const case_reader *reader, const lf_record *record, lf_case measured,
                       GError **error)
{
    const char *metric = lf_metric_names[measured.metric];
    measured.measured_s = record->number[LF_FIELD_TTFT_S + (int)measured.metric];
    if (isnan(measured.measured_s)) {
        return true;
    }
    if (measured.measured_s < LF_TABLE_LEAST_SECONDS || measured.measured_s > LF_MAX_SECONDS) {
        return lf_refuse(error, "%g s is no plausible %s", measured.measured_s, metric);
    }
    if (measured.metric == LF_METRIC_TPOT && measured.traffic.output_length < 2) {
        return lf_refuse(error, "a TPOT needs an output_length of 2 or more");
    }
    if (reader->cases->len == LF_MOST_CASES) {
        return lf_refuse(error, "more than %d measured times", LF_MOST_CASES);
    }
    measured.queued =
        measured.metric == LF_METRIC_TTFT && count_or(record, LF_FIELD_CONCURRENCY, 1) > 1;
    g_array_append_val(reader->cases, measured);
    return true;
}

static bool add_result(const case_reader *reader, lf_record *record, size_t line, GError **error)
{
    const lf_record *given = &reader->defaults->record;
    if (reader->is_json && given->text[LF_FIELD_MODEL]) {
        record->text[LF_FIELD_MODEL] = NULL;
    }
    lf_record_fill(record, given);
    lf_case measured = {.file = reader->path, .line = line};
    name_case(&measured, record->text[LF_FIELD_NAME]);
    if (!is_stated(record, LF_FIELD_INPUT_LENGTH)) {
        return lf_refuse(error, "this is no serving result: it has no input length");
    }
    if (!check_counts(record, error) ||
        !read_settings(reader, record, &measured.traffic.settings, error) ||
        !read_deployment(record, &measured.deployment, error) ||
        !read_acceptance(reader, record, measured.deployment.mtp_tokens, &measured.traffic,
                         error)) {
        return false;
    }
    measured.traffic.input_length = count_or(record, LF_FIELD_INPUT_LENGTH, 0);
    measured.traffic.output_length = count_or(record, LF_FIELD_OUTPUT_LENGTH, 0);
    guint before = reader->cases->len;
    for (measured.metric = 0; measured.metric < LF_METRIC_COUNT; measured.metric++) {
        if (!add_metric(reader, record, measured, error)) {
            return false;
        }
    }
    return reader->cases->len > before || lf_refuse(error, "the result has no ttft_ms or tpot_ms");
}

/* By Little's law, the tokens a second times the time of each is the requests that decode. Where
 * they are well below the client's limit, the request rate or the server set the batch. */
static double running_requests(const lf_record *record)
{
    const double full_load_share = 0.8;
    const double *number = record->number;
    double limit = fmin(number[LF_FIELD_CONCURRENCY], number[LF_FIELD_NUM_PROMPTS]);
    double decoding = number[LF_FIELD_OUTPUT_TOKENS_PS] * number[LF_FIELD_TPOT_S];
    if (isnan(decoding)) {
        return isnan(number[LF_FIELD_CONCURRENCY]) ? NAN : limit;
    }
    return decoding >= full_load_share * limit ? limit : fmax(round(decoding), 1);
}

static bool visit_record(void *context, lf_record *record, size_t line, GError **error)
{
    case_reader *reader = context;
    reader->is_json = record->from_benchmark;
    if (record->from_benchmark && !is_stated(record, LF_FIELD_BATCH)) {
        record->number[LF_FIELD_CONCURRENCY] = running_requests(record);
    }
    bool added = add_result(reader, record, line, error);
    g_prefix_error(error, "%s:%zu: ", reader->path, line);
    return added;
}

GArray *lf_read_cases(const char *const *paths, const lf_case_defaults *defaults,
                      GPtrArray *warnings, GError **error)
{
    g_autoptr(GArray) cases = g_array_new(FALSE, FALSE, sizeof(lf_case));
    case_reader reader = {.defaults = defaults, .cases = cases, .warnings = warnings};
    for (const char *const *path = paths; *path; path++) {
        reader.path = *path;
        if (!lf_is_repeated_input(paths, path, warnings) &&
            !lf_read_records(*path, visit_record, &reader, warnings, error)) {
            return NULL;
        }
    }
    return g_steal_pointer(&cases);
}

lf_workload lf_case_workload(const lf_case *measured)
{
    return measured->metric == LF_METRIC_TTFT
               ? lf_prefill_workload(&measured->traffic, &measured->deployment)
               : lf_decode_workload(&measured->traffic, &measured->deployment);
}
