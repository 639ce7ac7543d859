/* Telling what an input is from its first bytes. */
#ifndef TOOLS_INPUT_SNIFF_H
#define TOOLS_INPUT_SNIFF_H

#include <stdbool.h>
#include <stddef.h>

/* More bytes than this do not change any answer. */
#define SNIFF_SIZE 265

enum compression {
    COMPRESSION_NONE,
    COMPRESSION_GZIP,
    COMPRESSION_ZSTD,
    COMPRESSION_XZ,
};

enum compression sniff_compression(const char *bytes, size_t size);
/* Whether these bytes are too few to tell. */
bool may_start_compression(const char *bytes, size_t size);
const char *compression_name(enum compression compression);

/* iconv's name for the encoding that a UTF-16 byte order mark announces, or NULL. */
const char *sniff_utf16(const char *bytes, size_t size);

/* For bytes that have been decompressed if they needed it: what the input is and how to get keys
 * from it, or NULL if it may be read as text. */
const char *sniff_refusal(const char *bytes, size_t size);

/* The same for the first bytes of raw integers, from the file `name`. */
const char *sniff_raw_refusal(const char *name, const char *bytes, size_t size);

/* Whether text starts as HTML does, or as the XML in which an object store reports an error. */
bool is_web_page(const char *text, size_t size);

#endif
