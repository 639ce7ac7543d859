#include "jobs/answer.h"

#include "output/format.h"
#include "output/stdout.h"

#include <string.h>
#include <sys/param.h>
#include <sys/stat.h>
#include <unistd.h>

/* Values to format between looks at the room that is left. */
#define VALUE_RUN 256

bool answer_flush(struct answer *answer)
{
    size_t size = answer->size;
    answer->size = 0;
    return output_write(answer->buffer, size);
}

/* Where to write up to `size` bytes, or NULL once the output has failed. */
static char *reserve(struct answer *answer, size_t size)
{
    if (size > sizeof answer->buffer - answer->size && !answer_flush(answer))
        return NULL;
    return answer->buffer + answer->size;
}

static void advance(struct answer *answer, const char *end)
{
    answer->size = (size_t)(end - answer->buffer);
}

static bool print_values(struct answer *answer, const int64_t *values, size_t count)
{
    for (size_t done = 0; done < count; done += VALUE_RUN) {
        size_t run = MIN(count - done, VALUE_RUN);
        char *out = reserve(answer, run * VALUE_TEXT_SIZE);
        if (!out)
            return false;
        advance(answer, format_lines(out, answer->rule, values + done, run));
    }
    return true;
}

static bool print_key(struct answer *answer, mmb_key key)
{
    if (key.size >= sizeof answer->buffer)
        return answer_flush(answer) && output_write(key.data, key.size) && output_write("\n", 1);

    char *out = reserve(answer, key.size + 1);
    if (!out)
        return false;
    out = mempcpy(out, key.data, key.size);
    *out++ = '\n';
    advance(answer, out);
    return true;
}

static bool print_part(struct answer *answer, const mmb_counted *part)
{
    if (part->values && !part->counts)
        return print_values(answer, part->values, part->count);

    for (size_t i = 0; i < part->count; i++) {
        if (part->counts) {
            char *out = reserve(answer, VALUE_TEXT_SIZE);
            if (!out)
                return false;
            out = format_value(out, MMB_KEYS_INT, (int64_t)part->counts[i]);
            *out++ = '\t';
            advance(answer, out);
        }
        if (!(part->values ? print_values(answer, part->values + i, 1)
                           : print_key(answer, part->keys[i])))
            return false;
    }
    return true;
}

/* What goes down a pipe often ends on the terminal, as through head. */
static bool output_may_show(void)
{
    struct stat status;
    return isatty(STDOUT_FILENO) ||
           (fstat(STDOUT_FILENO, &status) == 0 && S_ISFIFO(status.st_mode));
}

bool answer_receive(void *context, const mmb_counted *part)
{
    struct answer *answer = context;

    if (answer->prints && !answer->found && part->count && output_may_show())
        progress_hide(answer->progress);
    answer->found += part->count;
    if (answer->prints && !print_part(answer, part))
        return false;

    /* A sparse answer must not sit in the buffer: only a write shows that its reader has gone. */
    time_t now = time(NULL);
    if (now == answer->flushed_at)
        return true;
    answer->flushed_at = now;
    progress_finishing(answer->progress);
    return answer_flush(answer);
}
