#include "output/message.h"

#include "process/stop.h"

#include <limits.h>
#include <mmbits/system.h>
#include <pthread.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#define MESSAGE_SIZE (2 * PATH_MAX)

static pthread_mutex_t terminal_lock = PTHREAD_MUTEX_INITIALIZER;
static bool status_shown;

void escape_text(char *buffer, size_t capacity, const char *text)
{
    mmb_escape(buffer, capacity, text, strlen(text));
}

static void draw_status(const char *text)
{
    if (*text || status_shown)
        fprintf(stderr, "\r%s\033[K", text);
    status_shown = *text;
}

void show_status(const char *text)
{
    pthread_mutex_lock(&terminal_lock);
    draw_status(text);
    pthread_mutex_unlock(&terminal_lock);
}

__attribute__((format(printf, 1, 0))) static void print_message(const char *format, va_list values)
{
    char raw[MESSAGE_SIZE];
    char safe[MESSAGE_SIZE];

    vsnprintf(raw, sizeof raw, format, values);
    escape_text(safe, sizeof safe, raw);
    pthread_mutex_lock(&terminal_lock);
    draw_status("");
    fprintf(stderr, "mmbits: %s\n", safe);
    pthread_mutex_unlock(&terminal_lock);
}

void notify(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
}

bool complain(const char *format, ...)
{
    va_list values;
    va_start(values, format);
    print_message(format, values);
    va_end(values);
    return false;
}

bool complain_of(const mmb_error *error)
{
    /* The library knows nothing of options, so its messages stop at the cause. */
    static const char *const fixes[] = {
        [MMB_ERR_FULL] = "; make it with a larger --capacity",
        [MMB_ERR_MEMORY] = "; try another --memory",
        [MMB_ERR_DAMAGED] = "; build it again or restore a copy",
        [MMB_ERR_EXISTS] = "; --force replaces it anyway",
        [MMB_ERR_BUSY] = "; try again, or give a longer --wait",
        [MMB_ERR_ABSENT] = "; check the list, or take that risk with --skip-absent",
        [MMB_ERR_SATURATED] = "; --skip-saturated leaves such values in, and goes on",
    };
    const char *fix = error->status < sizeof fixes / sizeof *fixes ? fixes[error->status] : NULL;

    if (error->status == MMB_ERR_BUSY && stop_signal())
        return false;
    return complain("%s%s", error->message, fix ? fix : "");
}
