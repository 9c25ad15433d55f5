#include "tests/doubles/device.h"

#include <math.h>
#include <pthread.h>
#include <semaphore.h>
#include <time.h>
#include <unistd.h>

/* What it costs the host to enqueue anything. */
#define ENQUEUE_S 1e-6

typedef struct {
    stream_task *run; /* NULL ends the thread */
    void *arguments;
    double enqueued_s;
} job;

typedef struct {
    bool recorded;
    sem_t stamped;
    double reached_s; /* NaN until then */
} event;

static struct {
    bool exists;
    pthread_t thread;
    pthread_mutex_t lock;
    pthread_cond_t changed;
    GQueue jobs; /* the head stays until it has run */
    double clock_s;
    double host_clock_s;
} stream = {.lock = PTHREAD_MUTEX_INITIALIZER, .changed = PTHREAD_COND_INITIALIZER};

static void *work(void *unused)
{
    for (bool more = true; more;) {
        pthread_mutex_lock(&stream.lock);
        while (g_queue_is_empty(&stream.jobs)) {
            pthread_cond_wait(&stream.changed, &stream.lock);
        }
        g_autofree job *next = g_queue_peek_head(&stream.jobs);
        pthread_mutex_unlock(&stream.lock);

        double start_s = fmax(stream.clock_s, next->enqueued_s);
        more = next->run != NULL;
        stream.clock_s = more ? next->run(next->arguments, start_s) : start_s;
        g_free(next->arguments);

        pthread_mutex_lock(&stream.lock);
        g_queue_pop_head(&stream.jobs);
        if (g_queue_is_empty(&stream.jobs)) {
            pthread_cond_broadcast(&stream.changed);
        }
        pthread_mutex_unlock(&stream.lock);
    }
    return unused;
}

void *stream_create(void)
{
    if (stream.exists || pthread_create(&stream.thread, NULL, work, NULL) != 0) {
        return NULL;
    }
    stream.exists = true;
    return &stream;
}

bool is_stream(const void *handle)
{
    return handle == &stream && stream.exists;
}

bool stream_destroy(void *handle)
{
    if (!is_stream(handle)) {
        return false;
    }
    stream_enqueue(NULL, NULL, 0);
    pthread_join(stream.thread, NULL);
    stream.exists = false;
    return true;
}

void host_spend(double seconds)
{
    stream.host_clock_s += seconds;
}

void stream_enqueue(stream_task *task, const void *arguments, size_t bytes)
{
    host_spend(ENQUEUE_S);
    job *next = g_new(job, 1);
    *next = (job){
        .run = task, .arguments = g_memdup2(arguments, bytes), .enqueued_s = stream.host_clock_s};
    pthread_mutex_lock(&stream.lock);
    g_queue_push_tail(&stream.jobs, next);
    pthread_cond_broadcast(&stream.changed);
    pthread_mutex_unlock(&stream.lock);
}

/* In real time, with no effect on the planted clocks. */
static bool let_thread_finish(double limit_s)
{
    gint64 end_us = g_get_real_time() + (gint64)((limit_s < 0 ? 1e6 : limit_s) * G_USEC_PER_SEC);
    struct timespec end = {.tv_sec = end_us / G_USEC_PER_SEC,
                           .tv_nsec = end_us % G_USEC_PER_SEC * 1000};
    pthread_mutex_lock(&stream.lock);
    for (int status = 0; status == 0 && !g_queue_is_empty(&stream.jobs);) {
        status = pthread_cond_timedwait(&stream.changed, &stream.lock, &end);
    }
    bool finished = g_queue_is_empty(&stream.jobs);
    pthread_mutex_unlock(&stream.lock);
    return finished;
}

bool stream_wait(double limit_s)
{
    if (!let_thread_finish(limit_s)) {
        return false;
    }
    stream.host_clock_s = fmax(stream.host_clock_s, stream.clock_s);
    return true;
}

void stream_hang(void)
{
    for (;;) {
        pause();
    }
}

void *event_create(void)
{
    return g_new0(event, 1);
}

static double stamp(void *arguments, double start_s)
{
    event **mark = arguments;
    (*mark)->reached_s = start_s;
    sem_post(&(*mark)->stamped);
    return start_s;
}

void event_record(void *handle)
{
    event *mark = handle;
    *mark = (event){.recorded = true, .reached_s = NAN};
    sem_init(&mark->stamped, 0, 0);
    stream_enqueue(stamp, &mark, sizeof mark);
}

/* The thread has to get there in real time, to say when it does on the planted clock. */
bool event_reached(void *handle)
{
    event *mark = handle;
    if (mark->recorded) {
        TEMP_FAILURE_RETRY(sem_wait(&mark->stamped));
        sem_post(&mark->stamped);
    }
    return mark->recorded && mark->reached_s <= stream.host_clock_s;
}

bool event_elapsed(float *ms, void *start, void *end)
{
    if (!event_reached(start) || !event_reached(end)) {
        return false;
    }
    *ms = (float)((((event *)end)->reached_s - ((event *)start)->reached_s) * 1e3);
    return true;
}
