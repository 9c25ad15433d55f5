#include "fit/serving/cases.h"

#include "core/names.h"
#include "runs/import/load.h"

#include <math.h>
#include <string.h>

/* The length of a run that does not state it: that of SGLang's published closed loops, and five
 * minutes of paced requests. */
enum { USUAL_PROMPTS_PER_CLIENT = 4, USUAL_RUN_S = 300, FEWEST_PACED = 200, MOST_PACED = 5000 };

typedef struct {
    const char *path;
    const lf_case_defaults *defaults;
    GArray *cases;
    GPtrArray *warnings;
} case_reader;

static bool is_stated(const lf_record *record, lf_case_field field)
{
    return !isnan(record->number[field]);
}

static double number_or(const lf_record *record, lf_case_field field, double fallback)
{
    return is_stated(record, field) ? record->number[field] : fallback;
}

static int count_or(const lf_record *record, lf_case_field field, int fallback)
{
    return (int)number_or(record, field, fallback);
}

static bool check_counts(const lf_record *record, GError **error)
{
    for (int field = LF_FIRST_WHOLE_FIELD; field < LF_FIRST_REAL_FIELD; field++) {
        double count = record->number[field];
        int least = field == LF_FIELD_MTP_TOKENS || field == LF_FIELD_OUTPUT_LENGTH ? 0 : 1;
        int most = field == LF_FIELD_MTP_TOKENS ? LF_MAX_MTP_TOKENS
                   : field < LF_FIELD_BATCH     ? LF_MAX_RANKS
                                                : LF_MAX_REQUEST_TOKENS;
        if (!isnan(count) && (count < least || count > most || count != floor(count))) {
            return lf_refuse(error, "%s is %g; it must be a whole number from %d to %d",
                             lf_case_columns[field].name, count, least, most);
        }
    }
    return true;
}

/* A benchmark names the model by where the server found it: "/weights/Qwen3-32B/". A table may
 * name a config.json that lies beside it. */
static bool open_model(const case_reader *reader, const lf_record *record, lf_model *model,
                       GError **error)
{
    const char *name = record->text[LF_FIELD_MODEL];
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
    g_prefix_error(error, "%s", record->from_benchmark ? "give --model: " : "");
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
    if (!open_model(reader, record, &settings->model, error) ||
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
    settings->execution.prefix_cache_hit_rate = number_or(
        record, LF_FIELD_PREFIX_CACHE_HIT_RATE, settings->execution.prefix_cache_hit_rate);
    return true;
}

static bool read_drafts(const case_reader *reader, const lf_record *record, lf_serving_setup *setup,
                        GError **error)
{
    lf_workload *settings = &setup->settings;
    const char *kind = record->text[LF_FIELD_DRAFT];
    int draft = (int)settings->execution.draft;
    if (kind && !lf_parse_name(lf_draft_names, "draft method", kind, &draft, error)) {
        return false;
    }
    settings->execution.draft = (lf_draft)draft;
    settings->execution.mtp_tokens = count_or(record, LF_FIELD_MTP_TOKENS, 0);
    bool drafts = settings->execution.mtp_tokens > 0;
    if (drafts && kind && !lf_workload_can_draft(settings)) {
        settings->model.draft.layers = 1;
        lf_note(reader->warnings,
                "%s has no multi-token prediction layer; the results that used one are simulated "
                "with one more layer like its last",
                settings->model.name);
    }
    if (drafts && !is_stated(record, LF_FIELD_TOKENS_PER_STEP)) {
        lf_note(reader->warnings, "results that do not state tokens_per_step are taken to accept "
                                  "their draft tokens at the rates " LF_DEFAULT_MTP_ACCEPTANCE);
    }
    return lf_setup_set_yield(setup, record->number[LF_FIELD_TOKENS_PER_STEP], error);
}

static bool read_pools(const case_reader *reader, const lf_record *record, lf_serving_setup *setup,
                       GError **error)
{
    if (!is_stated(record, LF_FIELD_TP) && count_or(record, LF_FIELD_DEVICES, 0) != 1) {
        return lf_refuse(error, "the result does not state its layout; give --tp-size, with "
                                "--num-devices and --ep-size where they apply");
    }
    lf_pool_sizes decode = {.devices = count_or(record, LF_FIELD_DEVICES, 0),
                            .replicas = count_or(record, LF_FIELD_REPLICAS, 0),
                            .tp = count_or(record, LF_FIELD_TP, 0),
                            .pp = count_or(record, LF_FIELD_PP, 0),
                            .dp = count_or(record, LF_FIELD_DP, 0),
                            .ep = count_or(record, LF_FIELD_EP, 0)};
    lf_pool_sizes prefill = {.devices = count_or(record, LF_FIELD_PREFILL_DEVICES, 0),
                             .replicas = count_or(record, LF_FIELD_PREFILL_REPLICAS, 0),
                             .tp = count_or(record, LF_FIELD_PREFILL_TP, 0),
                             .pp = count_or(record, LF_FIELD_PREFILL_PP, 0),
                             .ep = count_or(record, LF_FIELD_PREFILL_EP, 0)};
    if (!lf_setup_size_pools(setup, decode, setup->offline ? (lf_pool_sizes){0} : prefill, error)) {
        return false;
    }
    if (count_or(record, LF_FIELD_DISAGGREGATED, 0) && !setup->prefill.replicas &&
        !setup->offline) {
        setup->prefill = setup->decode;
        lf_note(reader->warnings, "disaggregated results that do not state prefill_devices are "
                                  "taken to have a prefill pool like their decode pool");
    }
    return true;
}

/* A batch is prefilled together and then decoded together, whatever that takes. */
static bool read_setup(const case_reader *reader, const lf_record *record, lf_serving_setup *setup,
                       GError **error)
{
    bool offline = is_stated(record, LF_FIELD_BATCH);
    *setup = (lf_serving_setup){
        .max_num_seqs =
            offline ? G_MAXINT : count_or(record, LF_FIELD_MAX_NUM_SEQS, LF_DEFAULT_MAX_NUM_SEQS),
        .max_batched_tokens =
            offline ? G_MAXINT
                    : count_or(record, LF_FIELD_MAX_BATCHED_TOKENS, LF_DEFAULT_MAX_BATCHED_TOKENS),
        .unlimited_cache = offline,
        .offline = offline,
    };
    return read_settings(reader, record, &setup->settings, error) &&
           read_drafts(reader, record, setup, error) && read_pools(reader, record, setup, error);
}

static int usual_prompts(const lf_load *load)
{
    if (isfinite(load->request_rate)) {
        return (int)CLAMP(USUAL_RUN_S * load->request_rate, FEWEST_PACED, MOST_PACED);
    }
    return USUAL_PROMPTS_PER_CLIENT * load->max_concurrency;
}

static bool read_load(const lf_record *record, lf_load *load, GError **error)
{
    *load = (lf_load){.input_length = count_or(record, LF_FIELD_INPUT_LENGTH, 0),
                      .output_length = MAX(count_or(record, LF_FIELD_OUTPUT_LENGTH, 1), 1),
                      .request_rate = INFINITY,
                      .burstiness = 1,
                      .num_prompts = count_or(record, LF_FIELD_BATCH, 0)};
    bool is_batch = is_stated(record, LF_FIELD_BATCH);
    if (!is_batch) {
        load->range_ratio = number_or(record, LF_FIELD_RANGE_RATIO, 0);
        load->request_rate = number_or(record, LF_FIELD_REQUEST_RATE, INFINITY);
        load->burstiness = number_or(record, LF_FIELD_BURSTINESS, 1);
        load->max_concurrency = count_or(record, LF_FIELD_CONCURRENCY, 0);
        load->num_prompts = count_or(record, LF_FIELD_NUM_PROMPTS, usual_prompts(load));
    }
    if (load->num_prompts == 0 || (is_batch && is_stated(record, LF_FIELD_CONCURRENCY))) {
        return lf_refuse(error, "the result must state either its batch or its concurrency, or "
                                "else a request_rate or num_prompts");
    }
    return lf_load_check(load, error);
}

static void name_case(lf_case *result, const char *name)
{
    g_autofree char *file = g_path_get_basename(result->file);
    g_autofree char *place = g_strdup_printf("%s:%zu", file, result->line);
    g_autofree char *valid = g_utf8_make_valid(name ? name : place, -1);
    for (char *character = valid; *character; character++) {
        *character = g_ascii_iscntrl(*character) ? ' ' : *character;
    }
    const char *end = NULL;
    g_utf8_validate_len(valid, MIN(strlen(valid), sizeof result->name - 1), &end);
    g_strlcpy(result->name, valid, (size_t)(end - valid) + 1);
}

static bool read_outcome(const lf_record *record, lf_case *result, GError **error)
{
    lf_outcome *measured = &result->measured;
    *measured = (lf_outcome){.seconds = {[LF_TTFT] = record->number[LF_FIELD_TTFT_S],
                                         [LF_TPOT] = record->number[LF_FIELD_TPOT_S]},
                             .output_tokens_ps = record->number[LF_FIELD_OUTPUT_TOKENS_PS]};
    for (int metric = 0; metric < LF_METRIC_COUNT; metric++) {
        double seconds = measured->seconds[metric];
        if (seconds < LF_TABLE_LEAST_SECONDS || seconds > LF_MAX_SECONDS) {
            return lf_refuse(error, "%g s is no plausible %s", seconds, lf_latency_names[metric]);
        }
    }
    if (isnan(measured->seconds[LF_TPOT])) {
        return !isnan(measured->seconds[LF_TTFT]) ||
               lf_refuse(error, "the result has no ttft_ms or tpot_ms");
    }
    return result->load.output_length > 1 ||
           lf_refuse(error, "a TPOT needs an output_length of 2 or more");
}

static void warn_of_overruled_flags(const case_reader *reader, const lf_record *record)
{
    const lf_record *given = &reader->defaults->record;
    for (int field = LF_FIRST_WHOLE_FIELD; field <= LF_FIELD_TOKENS_PER_STEP; field++) {
        if (islessgreater(given->number[field], record->number[field])) {
            g_autofree char *flag = g_strdelimit(g_strdup(lf_case_columns[field].name), "_", '-');
            lf_note(reader->warnings, "%s says %s %g, and --%s says %g; the first is used",
                    reader->path, lf_case_columns[field].name, record->number[field], flag,
                    given->number[field]);
        }
    }
}

static bool add_result(const case_reader *reader, lf_record *record, size_t line, GError **error)
{
    const lf_record *given = &reader->defaults->record;
    if (record->from_benchmark && given->text[LF_FIELD_MODEL]) {
        record->text[LF_FIELD_MODEL] = NULL;
    }
    warn_of_overruled_flags(reader, record);
    lf_record_fill(record, given);
    if (!is_stated(record, LF_FIELD_INPUT_LENGTH)) {
        return lf_refuse(error, "this is no serving result: it has no input length");
    }
    if (reader->cases->len == LF_MOST_CASES) {
        return lf_refuse(error, "more than %d results", LF_MOST_CASES);
    }
    lf_case result = {.site = g_quark_from_string(record->text[LF_FIELD_SITE]),
                      .file = reader->path,
                      .line = line,
                      .states_limits = is_stated(record, LF_FIELD_MAX_NUM_SEQS),
                      .states_prompts = is_stated(record, LF_FIELD_NUM_PROMPTS)};
    name_case(&result, record->text[LF_FIELD_NAME]);
    if (!check_counts(record, error) || !read_setup(reader, record, &result.setup, error) ||
        !read_load(record, &result.load, error) || !read_outcome(record, &result, error)) {
        return false;
    }
    g_array_append_val(reader->cases, result);
    return true;
}

static bool visit_record(void *context, lf_record *record, size_t line, GError **error)
{
    const case_reader *reader = context;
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

bool lf_case_queues(const lf_case *result)
{
    return !result->setup.offline && result->load.max_concurrency != 1 &&
           result->load.num_prompts > 1;
}

lf_label lf_case_load_label(const lf_case *result)
{
    const lf_load *load = &result->load;
    lf_label label;
    if (result->setup.offline) {
        g_snprintf(label.text, sizeof label.text, "batch %d", load->num_prompts);
    } else if (isfinite(load->request_rate)) {
        g_snprintf(label.text, sizeof label.text, "%.4g a second", load->request_rate);
    } else if (load->max_concurrency) {
        g_snprintf(label.text, sizeof label.text, "%d at a time", load->max_concurrency);
    } else {
        g_snprintf(label.text, sizeof label.text, "%d at once", load->num_prompts);
    }
    return label;
}

char *lf_case_describe(const lf_case *result)
{
    g_autofree char *deployment = lf_setup_describe(&result->setup);
    g_autofree char *load = lf_load_describe(&result->load);
    g_autofree char *settings = lf_workload_describe_settings(&result->setup.settings);
    return g_strdup_printf("%s on %s, %s; %s%s", result->setup.settings.model.name, deployment,
                           settings, result->setup.offline ? "a batch of " : "", load);
}
