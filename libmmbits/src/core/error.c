#include "core/error.h"

#include <mmbits/system.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

enum {
    EXCERPT_BYTES = 60,
    LONGEST_ESCAPE = 4
};

/* The length of the printable UTF-8 character at `bytes`, or 0 if there is none. */
static size_t printable_length(const uint8_t *bytes, size_t size)
{
    const uint8_t lead = bytes[0];
    if (lead < 0x80)
        return lead >= 0x20 && lead != 0x7F;

    const size_t length = lead >= 0xF0 ? 4 : lead >= 0xE0 ? 3 : 2;
    if (lead < 0xC2 || lead > 0xF4 || length > size)
        return 0;
    for (size_t i = 1; i < length; i++)
        if ((bytes[i] & 0xC0) != 0x80)
            return 0;

    /* Leave out the C1 controls, overlong forms, surrogates and what lies past Unicode. */
    const uint8_t least = lead == 0xC2 || lead == 0xE0 ? 0xA0 : lead == 0xF0 ? 0x90 : 0x80;
    const uint8_t most = lead == 0xED ? 0x9F : lead == 0xF4 ? 0x8F : 0xBF;
    return bytes[1] >= least && bytes[1] <= most ? length : 0;
}

bool mmb_is_printable(const void *bytes, size_t size)
{
    size_t length = 1;
    for (size_t at = 0; at < size && length > 0; at += length)
        length = printable_length((const uint8_t *)bytes + at, size - at);
    return length > 0;
}

/* U+2028 and U+2029 are not controls, but some readers of a log end a line at them. */
static bool is_separator(const uint8_t *bytes, size_t length)
{
    return length == 3 && bytes[0] == 0xE2 && bytes[1] == 0x80 && (bytes[2] | 1) == 0xA9;
}

void mmb_escape(char *out, size_t capacity, const void *bytes, size_t size)
{
    size_t used = 0;
    for (size_t i = 0; i < size && used + LONGEST_ESCAPE < capacity;) {
        const uint8_t *next = (const uint8_t *)bytes + i;
        const size_t length = printable_length(next, size - i);
        if (length > 0 && !is_separator(next, length)) {
            memcpy(out + used, next, length);
            used += length;
            i += length;
        } else {
            used +=
                (size_t)(*next == '\t' ? snprintf(out + used, capacity - used, "\\t")
                                       : snprintf(out + used, capacity - used, "\\x%02x", *next));
            i++;
        }
    }
    if (capacity > 0)
        out[used] = '\0';
}

mmb_excerpt mmb_excerpt_of(const void *bytes, size_t size)
{
    mmb_excerpt excerpt;
    const bool cut = size > EXCERPT_BYTES;
    mmb_escape(excerpt.text, sizeof excerpt.text, bytes, cut ? EXCERPT_BYTES : size);
    if (cut)
        memcpy(excerpt.text + strlen(excerpt.text), "...", sizeof "...");
    return excerpt;
}

/* strerror_r has two forms, and which one a C library gives shows only in its type. */
static const char *gnu_description(const char *result, const char *buffer)
{
    (void)buffer;
    return result;
}

static const char *posix_description(int result, const char *buffer)
{
    return result == 0 ? buffer : "unknown error";
}

#define DESCRIPTION(call, buffer)                                                                  \
    _Generic((call), int : posix_description, char * : gnu_description)((call), (buffer))

void mmb_set_error(mmb_error *err, mmb_status status, int system_error, const char *format, ...)
{
    if (!err)
        return;

    char text[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);

    if (system_error != 0) {
        char buffer[128];
        const size_t used = strlen(text);
        (void)snprintf(text + used, sizeof text - used, ": %s",
                       DESCRIPTION(strerror_r(system_error, buffer, sizeof buffer), buffer));
    }

    err->status = status;
    err->system_error = system_error;
    err->index = 0;
    mmb_escape(err->message, sizeof err->message, text, strlen(text));
}
