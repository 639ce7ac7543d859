/* Sharing a long batch among threads. */
#include "parts.h"

#include <pthread.h>
#include <stdlib.h>

enum {
    /* The quickest queries of this many keys take a few times as long as a thread does to start. */
    FEWEST_ROWS_EACH = 16 * SLICE,
    MOST_THREADS = 16,
};

struct worker {
    struct part part;
    pthread_t thread;
    bool started;
};

static void *work(void *part)
{
    run_part(part);
    return NULL;
}

void run_part_on_threads(struct part *whole, uint64_t threads)
{
    const size_t rows = batch_rows(&whole->batch);
    size_t count = Py_MIN(rows / FEWEST_ROWS_EACH, MOST_THREADS);
    if (count > 1) {
        const uint64_t allowed = threads ? threads : mmb_cpu_count();
        count = Py_MIN(count, allowed);
    }
    const size_t digits_each = whole->batch.digits ? 2 * whole->batch.keys.width * SLICE : 0;
    struct worker *workers = count > 1 ? calloc(count, sizeof *workers + digits_each) : NULL;
    if (!workers) {
        run_part(whole);
        return;
    }

    for (size_t i = 0; i < count; i++) {
        struct part *part = &workers[i].part;
        *part = *whole;
        part->first_row = rows / SLICE * i / count * SLICE;
        part->end_row = i + 1 < count ? rows / SLICE * (i + 1) / count * SLICE : rows;
        part->batch.digits = digits_each ? (char *)(workers + count) + i * digits_each : NULL;
        workers[i].started = i > 0 && pthread_create(&workers[i].thread, NULL, work, part) == 0;
    }
    whole->outcome = FINISHED;
    for (size_t i = 0; i < count; i++) {
        if (workers[i].started)
            pthread_join(workers[i].thread, NULL);
        else
            run_part(&workers[i].part);
        if (whole->outcome == FINISHED) {
            whole->outcome = workers[i].part.outcome;
            whole->error = workers[i].part.error;
        }
    }
    free(workers);
}
