#include "output/progress.h"

#include "output/format.h"
#include "output/message.h"

#include <inttypes.h>
#include <stdio.h>
#include <time.h>
#include <unistd.h>

#define FIRST_DRAW_SECONDS 1.0
#define REDRAW_SECONDS 0.2

static double now(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return (double)time.tv_sec + (double)time.tv_nsec / 1e9;
}

void progress_start(struct progress *progress, uint64_t total)
{
    double started = now();
    *progress = (struct progress){
        .total = total,
        .visible = isatty(STDERR_FILENO),
        .started = started,
        .next_draw = started + FIRST_DRAW_SECONDS,
    };
}

void progress_add(struct progress *progress, uint64_t bytes)
{
    progress->done += bytes;
    if (!progress->visible || !bytes)
        return;

    double time = now();
    if (time < progress->next_draw)
        return;
    progress->next_draw = time + REDRAW_SECONDS;

    double done = (double)progress->done;
    double total = (double)progress->total;
    double rate = done / (time - progress->started);
    struct short_text done_text = format_size(done);
    struct short_text rate_text = format_size(rate);
    char line[256];

    if (progress->total != UINT64_MAX && progress->done <= progress->total) {
        struct short_text total_text = format_size(total);
        uint64_t left = (uint64_t)((total - done) / rate);
        snprintf(line, sizeof line, "%s of %s (%.0f%%), %s/s, %" PRIu64 ":%02u left",
                 done_text.text, total_text.text, 100 * done / total, rate_text.text, left / 60,
                 (unsigned)(left % 60));
    } else {
        snprintf(line, sizeof line, "%s, %s/s", done_text.text, rate_text.text);
    }
    show_status(line);
}

void progress_finishing(const struct progress *progress)
{
    char line[256];

    if (!progress->visible || now() < progress->started + FIRST_DRAW_SECONDS)
        return;
    snprintf(line, sizeof line, "%s read, finishing...", format_size((double)progress->done).text);
    show_status(line);
}

void progress_hide(struct progress *progress)
{
    progress->visible = false;
    show_status("");
}
