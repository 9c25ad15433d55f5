/* Finding an accelerator, opening and closing it, and saying what it was. */
#include "bench/transport/accelerator/session.h"

#include "profiles/hardware.h"

#include <glob.h>

static bool has_device_files(const lf_vendor *vendor)
{
    glob_t matches;
    bool found = glob(vendor->device_files, 0, NULL, &matches) == 0;
    globfree(&matches);
    return found;
}

static bool load(const lf_vendor *vendor, void *state, const lf_job *job, int *devices,
                 GError **error)
{
    if (!vendor->runtime->load(state, devices, error)) {
        return false;
    }
    if (*devices == 0) {
        return lf_fail(error, LF_RUN_FAILED, "the runtime sees no device: check the driver and %s",
                       vendor->visible_variable);
    }
    return vendor->collectives->load(state, job, error);
}

void lf_accelerator_probe(const lf_vendor *vendor, const lf_job *job, lf_availability *availability)
{
    g_autofree void *state = g_malloc0(vendor->state_bytes);
    g_autoptr(GError) error = NULL;
    int devices = 0;
    bool loaded = load(vendor, state, job, &devices, &error);

    availability->accelerator = devices > 0 || has_device_files(vendor);
    if (loaded) {
        availability->readiness = LF_TRANSPORT_READY;
        g_snprintf(availability->reason, sizeof availability->reason, "found %s and %d device%s",
                   vendor->library, devices, devices == 1 ? "" : "s");
    } else if (availability->accelerator) {
        availability->readiness = LF_TRANSPORT_BROKEN;
        g_strlcpy(availability->reason, error->message, sizeof availability->reason);
    } else {
        lf_job_trace(job, "%s: %s", vendor->library, error->message);
        availability->readiness = LF_TRANSPORT_ABSENT;
        g_snprintf(availability->reason, sizeof availability->reason, "no %s accelerator (%s)",
                   vendor->name, vendor->device_files);
    }
}

static bool open_device(lf_accelerator *accelerator, GError **error)
{
    const lf_runtime_binding *runtime = accelerator->vendor->runtime;
    int devices = 0;
    if (!load(accelerator->vendor, accelerator->state, accelerator->job, &devices, error) ||
        !lf_accelerator_attach(accelerator, devices, error)) {
        return false;
    }
    accelerator->token = runtime->allocate(accelerator->state, sizeof(float), error);
    accelerator->ballast = accelerator->token
                               ? runtime->allocate(accelerator->state, 2 * LF_BALLAST_BYTES, error)
                               : NULL;
    return accelerator->ballast &&
           runtime->zero(accelerator->state, accelerator->token, sizeof(float), error);
}

static bool gather_facts(lf_accelerator *accelerator, GError **error)
{
    const lf_vendor *vendor = accelerator->vendor;
    GArray *facts = accelerator->facts;
    lf_facts_printf(facts, LF_FACT_MEASURED_ON, "%s (%s)", accelerator->device.name,
                    vendor->library);
    lf_facts_set(facts, LF_FACT_STAND_IN, "no");
    lf_facts_set(facts, LF_FACT_VENDOR, vendor->name);
    lf_facts_set(facts, LF_FACT_ACCELERATOR, accelerator->device.name);
    vendor->runtime->describe(accelerator->state, facts);
    if (vendor->collectives->describe) {
        vendor->collectives->describe(accelerator->state, facts);
    }
    lf_facts_from_environment(facts, vendor->recorded_prefixes);

    return (!vendor->survey ||
            vendor->survey(accelerator->state, accelerator->job, facts, error)) &&
           lf_match_hardware(accelerator->job->profile, facts, error);
}

static bool true_on_every_rank(const lf_job *job, bool here)
{
    int all = here;
    MPI_Allreduce(MPI_IN_PLACE, &all, 1, MPI_INT, MPI_LAND, job->world);
    return all;
}

void *lf_accelerator_open(const lf_vendor *vendor, const lf_job *job, GError **error)
{
    lf_accelerator *accelerator = g_new(lf_accelerator, 1);
    *accelerator = (lf_accelerator){
        .vendor = vendor,
        .state = g_malloc0(vendor->state_bytes),
        .job = job,
        .facts = lf_facts_new(),
    };

    /* The later steps need every rank. Where one has failed, the others stop early and report
     * success, so that the bench shows the one error that matters and ends the job. */
    bool ok = open_device(accelerator, error);
    if (true_on_every_rank(job, ok)) {
        ok = lf_accelerator_check_unshared(accelerator, error);
    }
    if (true_on_every_rank(job, ok)) {
        ok = gather_facts(accelerator, error);
    }
    if (!ok) {
        lf_accelerator_close(accelerator);
        return NULL;
    }
    return accelerator;
}

static void release_device(lf_accelerator *accelerator)
{
    const lf_vendor *vendor = accelerator->vendor;
    void *memories[] = {accelerator->inputs.memory, accelerator->scratch.memory,
                        accelerator->ballast,       accelerator->buffers.receive,
                        accelerator->buffers.send,  accelerator->token};
    if (accelerator->operators_tried) {
        vendor->operators->unload(accelerator->state);
    }
    for (size_t i = 0; i < G_N_ELEMENTS(memories); i++) {
        if (memories[i]) {
            vendor->runtime->release(accelerator->state, memories[i]);
        }
    }
    vendor->runtime->detach(accelerator->state);
}

void lf_accelerator_close(void *session)
{
    lf_accelerator *accelerator = session;
    if (accelerator->attached && !accelerator->stuck) {
        release_device(accelerator);
    }
    g_clear_error(&accelerator->operators_error);
    g_array_unref(accelerator->facts);
    g_free(accelerator->pattern);
    g_free(accelerator->state);
    g_free(accelerator);
}

void lf_accelerator_describe(void *session, GArray *facts)
{
    const lf_accelerator *accelerator = session;
    lf_facts_merge(facts, "", accelerator->facts);
}

void lf_accelerator_settings(void *session, GArray *settings)
{
    const lf_accelerator *accelerator = session;
    for (const char *const *name = accelerator->vendor->shared_variables; *name; name++) {
        const char *value = g_getenv(*name);
        lf_facts_set(settings, *name, value ? value : "unset");
    }
}
