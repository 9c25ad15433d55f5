#include "cli/print/plan.h"

#include "cli/print/columns.h"
#include "cli/print/common.h"
#include "cli/print/step.h"

#include <stdio.h>

/* With more commands than this, only the first replica of each pool is printed. */
enum { MOST_PRINTED_COMMANDS = 20 };

static const char *side_name(int side)
{
    return side == 0 ? "A" : "B";
}

static const char *plural(double count)
{
    return count == 1 ? "" : "s";
}

static lf_label limit_label(double limit_s)
{
    return isinf(limit_s) ? (lf_label){"none"} : lf_format_seconds(limit_s);
}

static const char *arrivals(const lf_load *load)
{
    if (load->trace) {
        return "as in the trace";
    }
    if (isinf(load->burstiness)) {
        return "evenly";
    }
    return load->burstiness == 1 ? "at random (Poisson)" : "with the burstiness given";
}

void lf_print_question(const lf_question *question)
{
    const lf_workload *workload = &question->setup.settings;
    const lf_load *load = &question->load;
    g_autofree char *settings = lf_workload_describe_settings(workload);
    printf("Model: %s on %s, %s; %s of each device is reserved for activations\n",
           workload->model.name,
           question->engine == LF_ENGINE_ANY ? "any engine" : lf_engine_names[question->engine],
           settings, lf_format_bytes(workload->execution.reserved_bytes).text);
    printf("Requests: %d tokens in and %d out%s, arriving %s\n", load->input_length,
           load->output_length, load->trace || load->range_ratio > 0 ? " on average" : "",
           arrivals(load));
    printf("Limits: TTFT (time to first token) %s and TPOT (time per output token) %s, for %g%% of "
           "the requests\n",
           limit_label(question->ttft_limit_s).text, limit_label(question->tpot_limit_s).text,
           question->percentile);
}

void lf_print_sentences(const GPtrArray *sentences)
{
    for (guint i = 0; i < sentences->len; i++) {
        printf("  %s\n", (const char *)sentences->pdata[i]);
    }
}

static void print_headline(const lf_plan *plan)
{
    int devices = plan->question.devices;
    double requests_ps = plan->best.candidate.service.requests_ps;
    if (lf_question_has_load(&plan->question)) {
        printf("%.4g requests a second need %d server%s (%d device%s). The limits hold up to %.4g "
               "a second, a headroom of %.0f%%.\n",
               requests_ps, plan->servers, plural(plan->servers), devices, plural(devices),
               plan->assessment.capacity_ps.value, 100 * lf_plan_headroom(plan));
    } else {
        printf("%d device%s can serve %.4g requests a second.\n", devices, plural(devices),
               requests_ps);
    }
}

static void print_pool(const lf_replicas *pool, const char *kind)
{
    printf("%d %s%s of %d device%s (%s)", pool->replicas, kind, plural(pool->replicas),
           pool->layout.devices, plural(pool->layout.devices), lf_layout_label(&pool->layout).text);
}

static void print_deployment(const lf_deployment *deployment)
{
    printf("Best: ");
    if (lf_is_disaggregated(deployment)) {
        print_pool(&deployment->prefill, "prefill replica");
        printf(" and ");
    }
    print_pool(&deployment->decode, lf_is_disaggregated(deployment) ? "decode replica" : "replica");
    if (deployment->mtp_tokens > 0) {
        printf(", drafting %d token%s a step (MTP)", deployment->mtp_tokens,
               plural(deployment->mtp_tokens));
    }
    putchar('\n');
}

static void print_latency(const lf_plan *plan, const char *name, double seconds, double mean_s)
{
    printf("  %s: within %s for %g%% of the requests, and %s on average\n", name,
           lf_format_seconds(seconds).text, plan->question.percentile,
           lf_format_seconds(mean_s).text);
}

static void print_intervals(const lf_plan *plan)
{
    const lf_estimate *capacity = &plan->assessment.capacity_ps;
    const lf_estimate *ttft = &plan->assessment.ttft;
    const lf_estimate *tpot = &plan->assessment.tpot;
    if (capacity->high <= capacity->low) {
        return;
    }
    printf("  Within the 95%% intervals of the profile's measured figures, ");
    if (lf_question_has_load(&plan->question)) {
        lf_estimate servers = lf_plan_servers_needed(plan, 1);
        printf("the load needs %.0f", servers.low);
        if (servers.high > servers.low) {
            printf(" to %.0f", servers.high);
        }
        printf(" server%s, and ", plural(servers.high));
    }
    printf("this plan has\n    a capacity of %.4g to %.4g requests a second, a TTFT of %s to %s "
           "and a TPOT of %s to %s.\n",
           capacity->low, capacity->high, lf_format_seconds(ttft->low).text,
           lf_format_seconds(ttft->high).text, lf_format_seconds(tpot->low).text,
           lf_format_seconds(tpot->high).text);
}

static void print_best(const lf_plan *plan)
{
    const lf_candidate *best = &plan->best.candidate;
    const lf_assessment *assessment = &plan->assessment;
    print_headline(plan);
    print_deployment(&best->deployment);
    print_latency(plan, "Time to first token (TTFT)", assessment->ttft.value,
                  plan->best.mean_ttft_s);
    print_latency(plan, "Time per output token (TPOT)", assessment->tpot.value,
                  plan->best.mean_tpot_s);
    printf("  Each device puts out %.1f tokens a second. These figures are simulated, over %d "
           "requests.\n",
           lf_plan_tokens_per_device(plan, best->service.requests_ps), plan->best.requests);
    print_intervals(plan);
    if (lf_is_disaggregated(&best->deployment)) {
        printf("  The KV cache of a request takes %s over %s.\n",
               lf_format_seconds(lf_handover_seconds(&best->times)).text,
               plan->profile->tiers[assessment->handover_tier].name);
    }
    printf("  At its full batch of %d, a decode device holds %s of weights and %s of KV cache.\n",
           best->deployment.batch, lf_format_bytes(assessment->decode_memory.weight_bytes).text,
           lf_format_bytes(assessment->decode_memory.kv_cache_bytes).text);
    printf("  Of a request's time, %s is communication, and %s rests on nominal or assumed "
           "figures.\n",
           lf_format_percent(assessment->comm_share).text,
           lf_format_percent(assessment->nominal_share).text);
}

static void print_front(const lf_plan *plan)
{
    g_autoptr(lf_columns) columns = lf_columns_new("rrrrrl");
    lf_columns_add(columns,
                   "requests/s\ttokens/s a device\tTPOT p%g\tTTFT p%g\tbatch\t"
                   "replicas x devices (layout)",
                   plan->question.percentile, plan->question.percentile);
    for (guint i = 0; i < plan->front->len; i++) {
        const lf_candidate *point = lf_front_at(plan->front, i);
        const lf_service *service = &point->service;
        g_autofree char *layouts = lf_deployment_describe(&plan->question, &point->deployment);
        lf_columns_add(columns, "%.4g\t%.1f\t%s\t%s\t%d\t%s", service->requests_ps,
                       lf_plan_tokens_per_device(plan, service->requests_ps),
                       lf_format_seconds(service->tpot_s).text,
                       lf_format_seconds(service->ttft_s).text, point->deployment.batch, layouts);
    }
    printf("\nPareto front on %d device%s, simulated after a screen of %" G_GINT64_FORMAT
           " layouts and batches:\n",
           plan->question.devices, plural(plan->question.devices), plan->layouts_timed);
    lf_columns_print(columns);
}

static void print_plan(const lf_plan *plan, const char *label)
{
    g_autoptr(GPtrArray) sentences = lf_notes_new();
    lf_plan_note_exclusion(plan, sentences);
    lf_plan_note_unmeasured(plan, "Inconclusive: the plan", sentences);
    if (plan->excuse) {
        printf("No deployment was found. %s\n", plan->excuse);
    } else {
        print_best(plan);
    }
    lf_print_sentences(sentences);
    lf_print_origin(label, plan->profile);
}

static void print_comparison(const lf_plans *plans)
{
    if (lf_plans_same_best(plans)) {
        printf("The best layout is the same on A and on B. Its throughput on B is %.2f times "
               "that on A.\n\n",
               lf_plans_best_tokens_ps(plans, 1) / lf_plans_best_tokens_ps(plans, 0));
        return;
    }
    puts("The best layout differs between A and B.");
    for (int side = 0; side < 2; side++) {
        printf("  If %s is right, choosing by %s ", side_name(side), side_name(1 - side));
        if (plans->wrong_choice_tokens_ps[side] > 0) {
            printf("costs %s of the throughput: %.1f tokens a second a device, with its batch "
                   "found anew.\n",
                   lf_format_percent(lf_plans_wrong_choice_loss(plans, side)).text,
                   plans->wrong_choice_tokens_ps[side]);
        } else {
            puts("gives a layout that cannot start, or that misses the limits at any batch.");
        }
    }
    putchar('\n');
}

void lf_print_launch(const lf_plan *plan, const lf_plan_inputs *inputs)
{
    g_autoptr(GPtrArray) serving_args = lf_serving_args(plan, inputs);
    g_autoptr(GString) replay = g_string_new("linkfit serving");
    lf_append_words(replay, serving_args);
    printf("\nTo simulate it again:\n%s\n\nTo start and test it:\n", replay->str);

    g_auto(lf_launch) launch = lf_launch_of(plan, inputs);
    lf_print_sentences(launch.notes);
    int left_out = 0;
    for (guint i = 0; i < launch.commands->len; i++) {
        const lf_launch_command *one = &g_array_index(launch.commands, lf_launch_command, i);
        if (one->replica > 0 && launch.commands->len > MOST_PRINTED_COMMANDS) {
            left_out++;
        } else {
            printf("\n# %s, on server %d\n%s\n", one->role, one->server, one->command);
        }
    }
    if (left_out > 0) {
        printf("\n# %d more commands start the other replicas on their own dies and ports; --json "
               "has them all.\n",
               left_out);
    }
}

void lf_print_plans(const lf_plans *plans, const lf_plan_inputs *inputs)
{
    const lf_plan *first = plans->plans[0];
    if (plans->count > 1 && !first->excuse && !plans->plans[1]->excuse) {
        print_comparison(plans);
    }
    for (int side = 0; side < plans->count; side++) {
        const lf_plan *plan = plans->plans[side];
        if (plans->count > 1) {
            printf("%sOn %s: ", side ? "\n" : "", side_name(side));
        }
        print_plan(plan, plans->count > 1 ? side_name(side) : "Profile");
        if (!plan->excuse) {
            print_front(plan);
        }
    }
    putchar('\n');
    lf_print_question(&first->question);
    g_autoptr(GPtrArray) notes = lf_plans_notes(plans);
    lf_print_notes(notes);
    if (!first->excuse) {
        lf_print_launch(first, inputs);
    }
}
