#include "sets/writer.h"

#include "options/resources.h"
#include "output/message.h"
#include "process/stop.h"
#include "sets/open.h"

#include <errno.h>
#include <inttypes.h>
#include <string.h>

/* After a signal, sealing the file is still worth a wait this long. */
#define CLOSING_GRACE_MILLISECONDS 5000

const struct option_group writer_options = {
    "Sharing",
    (const struct option_spec[]){
        {"wait", 0, "SECONDS", "wait this long for a lock on FILE (default: no limit)", read_wait,
         0},
        {0},
    },
};

static bool keep_waiting(void *context, const char *path, int64_t waited_milliseconds)
{
    const struct writer *writer = context;

    /* The library holds nothing that a change needs while it waits. */
    defer_suspension(false);
    defer_suspension(true);
    if (stop_signal() && (!writer->closing || waited_milliseconds >= CLOSING_GRACE_MILLISECONDS))
        return false;
    return writer->wait.keep_waiting(writer->wait.context, path, waited_milliseconds);
}

static void report_recovery(void *context, const mmb_finding *finding)
{
    const struct writer *writer = context;

    notify("%s: was copied while open, or open when the machine stopped; bytes %" PRIu64 "-%" PRIu64
           " cannot be checked, and are kept as they are: %s",
           writer->path, finding->offset, finding->offset + finding->length - 1, finding->cause);
}

bool writer_open(struct writer *writer, const char *path, int64_t wait_milliseconds, bool in_bulk)
{
    mmb_open_options options = MMB_OPEN_OPTIONS_INIT;

    *writer = (struct writer){.path = path, .wait = announced_wait(wait_milliseconds)};
    if (!stop_on_signals())
        return complain("cannot handle signals: %s", strerror(errno));

    options.flags = MMB_OPEN_WRITE | (in_bulk ? MMB_OPEN_BULK : 0);
    options.wait = (mmb_wait){wait_milliseconds, keep_waiting, writer};
    options.report_recovery = report_recovery;
    options.recovery_context = writer;
    defer_suspension(true);
    writer->set = open_set_with(path, &options);
    defer_suspension(false);
    return writer->set != NULL;
}

bool writer_close(struct writer *writer)
{
    mmb_error error;

    writer->closing = true;
    defer_suspension(true);
    mmb_status status = mmb_close(writer->set, &error);
    defer_suspension(false);
    if (status == MMB_ERR_BUSY)
        notify("%s: the changes are saved, but a lock kept the file from being sealed; "
               "the next writer or 'mmbits repair' seals it",
               writer->path);
    return status == MMB_OK || status == MMB_ERR_BUSY || complain_of(&error);
}
