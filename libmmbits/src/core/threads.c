#include "core/threads.h"

#include "core/bytes.h"
#include "core/error.h"
#include "core/resources.h"

#include <pthread.h>
#include <signal.h>

/* The default can be anything: 128 KiB in musl, and whatever `ulimit -s` says in glibc. */
#define STACK_SIZE (2 * MMB_MIB)

/* glibc sets 64 MiB aside for each thread that calls malloc. Threads may have an eighth of all. */
#define THREAD_ADDRESS_SPACE (STACK_SIZE + 64 * MMB_MIB)
#define THREADS_SHARE 8

struct job {
    mmb_task *work;
    mmb_task *commit;
    void *context;
    size_t count;

    pthread_mutex_t mutex; /* Guards the rest. */
    pthread_cond_t advanced;
    unsigned workers;
    size_t started;
    size_t committed;
    mmb_error failure;
};

unsigned mmb_thread_count(uint64_t wanted)
{
    const uint64_t affordable = 1 + mmb_address_space_left() / THREADS_SHARE / THREAD_ADDRESS_SPACE;
    return (unsigned)mmb_min(mmb_min(wanted ? wanted : mmb_cpu_count(), affordable),
                             MMB_MAX_THREADS);
}

/* Called with the mutex held, which it drops for the length of the task. */
static void run_unlocked(struct job *job, mmb_task *task, size_t index, unsigned worker)
{
    mmb_error err;
    pthread_mutex_unlock(&job->mutex);
    const mmb_status status = task(job->context, index, worker, &err);
    pthread_mutex_lock(&job->mutex);
    if (status != MMB_OK && job->failure.status == MMB_OK)
        job->failure = err;
}

static void *run_worker(void *argument)
{
    struct job *job = argument;
    pthread_mutex_lock(&job->mutex);
    const unsigned worker = job->workers++;
    while (job->started < job->count && job->failure.status == MMB_OK) {
        const size_t index = job->started++;
        run_unlocked(job, job->work, index, worker);
        if (!job->commit)
            continue;

        while (job->committed < index && job->failure.status == MMB_OK)
            pthread_cond_wait(&job->advanced, &job->mutex);
        if (job->failure.status == MMB_OK)
            run_unlocked(job, job->commit, index, worker);
        job->committed++;
        pthread_cond_broadcast(&job->advanced);
    }
    pthread_mutex_unlock(&job->mutex);
    return NULL;
}

mmb_status mmb_run_tasks(size_t count, unsigned threads, mmb_task *work, mmb_task *commit,
                         void *context, mmb_error *err)
{
    struct job job = {.work = work,
                      .commit = commit,
                      .context = context,
                      .count = count,
                      .mutex = PTHREAD_MUTEX_INITIALIZER,
                      .advanced = PTHREAD_COND_INITIALIZER};
    pthread_t helpers[MMB_MAX_THREADS];
    const unsigned useful = (unsigned)mmb_min(threads, count);
    unsigned started = 0;
    pthread_attr_t attributes;
    if (useful > 1 && pthread_attr_init(&attributes) == 0) {
        (void)pthread_attr_setstacksize(&attributes, STACK_SIZE);

        /* The program's handlers should run on its own threads. Faults cannot be put off. */
        sigset_t blocked;
        sigset_t previous;
        sigfillset(&blocked);
        sigdelset(&blocked, SIGBUS);
        sigdelset(&blocked, SIGSEGV);
        pthread_sigmask(SIG_BLOCK, &blocked, &previous);

        /* The job needs no other thread, so a refusal is no failure. */
        while (started < useful - 1 &&
               !pthread_create(&helpers[started], &attributes, run_worker, &job))
            started++;
        pthread_sigmask(SIG_SETMASK, &previous, NULL);
        pthread_attr_destroy(&attributes);
    }

    run_worker(&job);
    for (unsigned i = 0; i < started; i++)
        pthread_join(helpers[i], NULL);
    pthread_cond_destroy(&job.advanced);
    pthread_mutex_destroy(&job.mutex);
    return mmb_pass_error(err, &job.failure);
}
