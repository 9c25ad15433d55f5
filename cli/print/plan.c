#include "cli/print/plan.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "cli/print/step.h"

#include <math.h>
#include <stdio.h>

enum { LISTED_POINTS = 10 };

static const char *const side_names[] = {"A", "B"};

static lf_label limit_label(double limit_s)
{
    return isinf(limit_s) ? (lf_label){"none"} : lf_format_seconds(limit_s);
}

void lf_print_question(const lf_question *question)
{
    const lf_traffic *traffic = &question->traffic;
    g_autofree char *settings = lf_workload_describe_settings(&traffic->settings);
    printf("%s on %d device%s, %d tokens in and %d out, %s\n", traffic->settings.model.name,
           question->devices, question->devices > 1 ? "s" : "", traffic->input_length,
           traffic->output_length, settings);
    printf("Limits: TTFT %s, TPOT %s; %s of each device is reserved for activations\n",
           limit_label(question->ttft_limit_s).text, limit_label(question->tpot_limit_s).text,
           lf_format_bytes(traffic->settings.execution.reserved_bytes).text);
}

void lf_print_definitions(void)
{
    printf("\nAll times are simulated. A deployment reads as replicas x devices (layout); a batch "
           "is that of one data-parallel rank.\nTTFT, time to first token: %s.\n"
           "TPOT, time per output token: %s.\n",
           lf_ttft_definition, lf_tpot_definition);
}

char *lf_candidate_text(const lf_candidate *candidate)
{
    g_autofree char *layouts = lf_deployment_describe(&candidate->deployment);
    return g_strdup_printf("%s; batches of %d in prefill and %d in decode", layouts,
                           candidate->deployment.prefill.batch, candidate->deployment.decode.batch);
}

static void add_point(lf_columns *columns, const lf_plan *plan, const lf_candidate *point)
{
    lf_service service = lf_serve(&plan->question.traffic, &point->deployment, &point->times);
    g_autofree char *layouts = lf_deployment_describe(&point->deployment);
    lf_columns_add(columns, "%.1f\t%s\t%s\t%d\t%s",
                   lf_plan_tokens_per_device(plan, service.requests_ps),
                   lf_format_seconds(service.tpot_s).text, lf_format_seconds(service.ttft_s).text,
                   point->deployment.decode.batch, layouts);
}

/* Points at even steps of throughput, from the fastest to the best. */
static void print_front(const lf_plan *plan)
{
    g_autoptr(lf_columns) columns = lf_columns_new("rrrrl");
    lf_columns_add(columns, "tokens/s a device\tTPOT\tTTFT\tbatch\tdeployment");
    double step_ps =
        plan->front->len > LISTED_POINTS ? lf_plan_requests_ps(plan) / LISTED_POINTS : 0;
    double next_ps = 0;
    int listed = 0;
    for (guint i = 0; i < plan->front->len; i++) {
        const lf_candidate *point = lf_front_at(plan->front, i);
        if (point->requests_ps >= next_ps || i + 1 == plan->front->len) {
            add_point(columns, plan, point);
            next_ps = point->requests_ps + step_ps;
            listed++;
        }
    }
    printf("Pareto front, %d of its %u points, from %" G_GINT64_FORMAT " layouts priced:\n", listed,
           plan->front->len, plan->layouts_timed);
    lf_columns_print(columns);
}

static void print_time(const char *name, const lf_estimate *time)
{
    printf("  %s %s", name, lf_format_seconds(time->value).text);
    if (time->high > time->low) {
        printf(" (95%%: %s to %s)", lf_format_seconds(time->low).text,
               lf_format_seconds(time->high).text);
    }
}

static void print_best(const lf_plan *plan)
{
    const lf_candidate *best = lf_front_best(plan->front);
    const lf_assessment *assessment = &plan->assessment;
    const lf_estimate *gap = &assessment->request_gap;
    g_autofree char *text = lf_candidate_text(best);
    printf("Best: %s\n  %.1f output tokens a second a device", text,
           lf_plan_tokens_per_device(plan, best->requests_ps));
    if (gap->high > gap->low) {
        printf(" (95%%: %.1f to %.1f)", lf_plan_tokens_per_device(plan, 1 / gap->high),
               lf_plan_tokens_per_device(plan, 1 / gap->low));
    }
    printf(", %.4g requests a second in all\n", best->requests_ps);
    print_time("TPOT", &assessment->tpot);
    putchar('\n');
    print_time("TTFT", &assessment->ttft);
    if (best->deployment.disaggregated) {
        const lf_timing *transfer = &best->times.transfer.send;
        printf(", with %s for the KV cache over %s (%s)", lf_format_seconds(transfer->seconds).text,
               plan->profile->tiers[transfer->tier].name, lf_source_names[transfer->source]);
    }
    printf("\n  A decode device holds %s of weights and %s of KV cache.\n",
           lf_format_bytes(assessment->decode_memory.weight_bytes).text,
           lf_format_bytes(assessment->decode_memory.kv_cache_bytes).text);
    printf("  Of a request's time, %s is communication, and %s rests on nominal or assumed "
           "figures.\n",
           lf_format_percent(assessment->comm_share).text,
           lf_format_percent(assessment->nominal_share).text);
}

static void print_comparison(const lf_plans *plans)
{
    if (plans->plans[0]->excuse || plans->plans[1]->excuse) {
        return;
    }
    if (lf_plans_same_best(plans)) {
        printf("\nThe best layout is the same on A and on B. Its throughput on B is %.3f times "
               "that on A.\n",
               lf_plan_requests_ps(plans->plans[1]) / lf_plan_requests_ps(plans->plans[0]));
        return;
    }
    puts("\nThe best layout differs between A and B.");
    for (int side = 0; side < 2; side++) {
        const lf_plan *wrong = plans->transplants[side];
        printf("  If %s is right, choosing by %s ", side_names[side], side_names[1 - side]);
        if (wrong->excuse) {
            puts("misses the limits at any batch.");
        } else {
            printf("costs %s of the throughput: %.1f tokens a second a device, with its batch "
                   "found anew.\n",
                   lf_format_percent(lf_plans_wrong_choice_loss(plans, side)).text,
                   lf_plan_tokens_per_device(wrong, lf_plan_requests_ps(wrong)));
        }
    }
}

void lf_print_plans(const lf_plans *plans)
{
    lf_print_question(&plans->plans[0]->question);
    for (int side = 0; side < plans->count; side++) {
        const lf_plan *plan = plans->plans[side];
        putchar('\n');
        lf_print_origin(plans->count > 1 ? side_names[side] : "Profile", plan->profile);
        if (plan->excuse) {
            printf("Nothing is left. %s\n", plan->excuse);
        } else {
            print_front(plan);
            print_best(plan);
        }
    }
    if (plans->count > 1) {
        print_comparison(plans);
    }
    lf_print_definitions();
    g_autoptr(GPtrArray) notes = lf_plans_notes(plans);
    lf_print_notes(notes);
}
