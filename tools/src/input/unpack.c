#include "input/unpack.h"

#include "input/limits.h"
#include "output/format.h"

#include <inttypes.h>
#include <limits.h>
#include <lzma.h>
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>
#include <zstd.h>

#define ZLIB_CONST
#include <zlib.h>

#define MEBIBYTE ((uint64_t)1 << 20)
/* Tells zlib to expect a gzip header, and to check the trailer. */
#define GZIP_WINDOW_BITS (16 + MAX_WBITS)
/* The most that a gzip header's extra field holds. */
#define GZIP_EXTRA_SIZE UINT16_MAX
/* A zstd frame's header is no longer. */
#define MEMBER_HEADER_SIZE 18
#define ZSTD_SINGLE_SEGMENT 0x20

enum step {
    STEP_GOING,
    STEP_ENDED, /* A member is complete, and has passed its check. */
    STEP_FAILED,
};

struct output {
    char *data;
    size_t capacity;
    size_t size;
};

struct unpacker {
    enum compression compression;
    struct lookahead *packed;
    uint64_t memory;
    bool in_member;

    z_stream gzip;
    gz_header gzip_header; /* Of the member in hand. */
    Bytef *gzip_extra;
    bool bgzf_unended; /* The last member was a BGZF block with data. */
    bool padded;       /* Zeros have followed it. */

    ZSTD_DCtx *zstd;
    lzma_stream xz;
    char failure[256];
};

static enum step fail(struct unpacker *unpacker, const char *state, const char *detail)
{
    snprintf(unpacker->failure, sizeof unpacker->failure, "the %s data %s: %s",
             compression_name(unpacker->compression), state, detail);
    return STEP_FAILED;
}

static enum step refuse_window(struct unpacker *unpacker, uint64_t window)
{
    char fix[64] = "decompress it first";

    if (unpacker->memory)
        snprintf(fix, sizeof fix, "give --memory %" PRIu64 "M", mebibytes_for_window(window));
    snprintf(unpacker->failure, sizeof unpacker->failure,
             "the %s data needs a window of %s, and the limit is %s; %s",
             compression_name(unpacker->compression), format_size((double)window).text,
             format_size((double)window_limit(unpacker->memory)).text, fix);
    return STEP_FAILED;
}

/* zlib forgets this whenever it is reset. */
static bool record_gzip_header(struct unpacker *unpacker)
{
    unpacker->gzip_header =
        (gz_header){.extra = unpacker->gzip_extra, .extra_max = GZIP_EXTRA_SIZE};
    return inflateGetHeader(&unpacker->gzip, &unpacker->gzip_header) == Z_OK;
}

/* By section 4.1 of the SAM specification, a BGZF block has the subfield "BC", of two bytes. Each
 * subfield starts with two letters and a 16-bit length. */
static bool is_bgzf_block(const gz_header *header)
{
    for (size_t at = 0; header->extra && at + 4 <= header->extra_len;) {
        const Bytef *subfield = header->extra + at;
        size_t size = subfield[2] | (size_t)subfield[3] << 8;
        if (subfield[0] == 'B' && subfield[1] == 'C' && size == 2)
            return true;
        at += 4 + size;
    }
    return false;
}

/* BGZF is written a whole member at a time, so a writer that dies leaves sound gzip. Only the empty
 * block that ends each file shows that none is missing. */
static enum step refuse_unended_bgzf(struct unpacker *unpacker)
{
    return fail(unpacker, "is truncated",
                "it is BGZF and lacks the end block; fetch or make the file again");
}

static enum step step_gzip(struct unpacker *unpacker, struct output *output)
{
    struct lookahead *packed = unpacker->packed;
    z_stream *stream = &unpacker->gzip;

    stream->next_in = (const Bytef *)packed->next;
    stream->avail_in = (uInt)packed->size;
    stream->next_out = (Bytef *)output->data;
    stream->avail_out = (uInt)output->capacity;
    int status = inflate(stream, Z_SYNC_FLUSH);
    lookahead_skip(packed, packed->size - stream->avail_in);
    output->size = output->capacity - stream->avail_out;

    if (status == Z_OK || status == Z_BUF_ERROR)
        return STEP_GOING;
    if (status == Z_MEM_ERROR)
        return fail(unpacker, "cannot be read", "out of memory");
    if (status != Z_STREAM_END)
        return fail(unpacker, "is corrupt", stream->msg ? stream->msg : zError(status));

    const bool bgzf = is_bgzf_block(&unpacker->gzip_header);
    if (unpacker->bgzf_unended && !bgzf)
        return refuse_unended_bgzf(unpacker);
    unpacker->bgzf_unended = bgzf && stream->total_out > 0;
    inflateReset(stream);
    (void)record_gzip_header(unpacker);
    return STEP_ENDED;
}

static enum step step_zstd(struct unpacker *unpacker, struct output *output)
{
    ZSTD_inBuffer in = {unpacker->packed->next, unpacker->packed->size, 0};
    ZSTD_outBuffer out = {output->data, output->capacity, 0};
    size_t result = ZSTD_decompressStream(unpacker->zstd, &out, &in);

    if (ZSTD_isError(result))
        return fail(unpacker, "is corrupt or unsupported", ZSTD_getErrorName(result));
    lookahead_skip(unpacker->packed, in.pos);
    output->size = out.pos;
    return result ? STEP_GOING : STEP_ENDED;
}

/* liblzma joins the members itself, since padding may lie between them. */
static enum step step_xz(struct unpacker *unpacker, struct output *output)
{
    struct lookahead *packed = unpacker->packed;
    lzma_stream *stream = &unpacker->xz;

    stream->next_in = (const uint8_t *)packed->next;
    stream->avail_in = packed->size;
    stream->next_out = (uint8_t *)output->data;
    stream->avail_out = output->capacity;
    lzma_ret status = lzma_code(stream, packed->ended ? LZMA_FINISH : LZMA_RUN);
    lookahead_skip(packed, packed->size - stream->avail_in);
    output->size = output->capacity - stream->avail_out;

    switch (status) {
    case LZMA_OK:
    case LZMA_BUF_ERROR:
        return STEP_GOING;
    case LZMA_STREAM_END:
        return STEP_ENDED;
    case LZMA_MEMLIMIT_ERROR:
        /* A window this large is whole mebibytes, and the rest is less than one. */
        return refuse_window(unpacker, lzma_memusage(stream) / MEBIBYTE * MEBIBYTE);
    case LZMA_MEM_ERROR:
        return fail(unpacker, "cannot be read", "out of memory");
    case LZMA_OPTIONS_ERROR:
    case LZMA_UNSUPPORTED_CHECK:
        return fail(unpacker, "cannot be read", "liblzma lacks its filter or its check");
    default:
        return fail(unpacker, "is corrupt", "it fails its checks, or other bytes follow its end");
    }
}

/* By RFC 8878. libzstd's stable calls can bound a window only to a power of two, and never tell its
 * size. A header that is not sound is left for the decoder to refuse. */
static uint64_t zstd_window(const struct lookahead *packed)
{
    const unsigned char *header = (const unsigned char *)packed->next;
    uint64_t content_size = ZSTD_getFrameContentSize(header, packed->size);

    if (content_size == ZSTD_CONTENTSIZE_ERROR)
        return 0;
    if (header[4] & ZSTD_SINGLE_SEGMENT)
        return content_size;
    uint64_t window = (uint64_t)(8 + (header[5] & 7)) << (7 + (header[5] >> 3));
    return MIN(window, content_size);
}

/* Every member with a line in it is longer than this, but for a zstd frame, which shows when its
 * header is whole. */
static bool has_member_header(const struct unpacker *unpacker)
{
    const struct lookahead *packed = unpacker->packed;

    if (unpacker->compression == COMPRESSION_ZSTD && packed->size < MEMBER_HEADER_SIZE)
        return ZSTD_getFrameContentSize(packed->next, packed->size) != ZSTD_CONTENTSIZE_ERROR;
    return !may_start_compression(packed->next, packed->size);
}

/* Waits for the start of the next member, or for the end. False if the supplier failed. */
static bool await_member(struct unpacker *unpacker)
{
    struct lookahead *packed = unpacker->packed;

    for (;;) {
        /* Tapes and tar fill a file's last block with zeros. */
        while (unpacker->compression == COMPRESSION_GZIP && packed->size && !*packed->next) {
            lookahead_skip(packed, 1);
            unpacker->padded = true;
        }
        if (packed->ended || has_member_header(unpacker))
            return true;
        if (!lookahead_extend(packed))
            return false;
    }
}

static enum step advance(struct unpacker *unpacker, struct output *output)
{
    const struct lookahead *packed = unpacker->packed;
    const enum compression compression = unpacker->compression;

    if (!unpacker->in_member) {
        if (unpacker->bgzf_unended && !packed->size)
            return refuse_unended_bgzf(unpacker);
        if (unpacker->padded || sniff_compression(packed->next, packed->size) != compression)
            return fail(unpacker, "is corrupt", "other bytes follow its end");
        const uint64_t window = compression == COMPRESSION_ZSTD ? zstd_window(packed) : 0;
        if (window > window_limit(unpacker->memory))
            return refuse_window(unpacker, window);
    }

    const enum step result = compression == COMPRESSION_GZIP   ? step_gzip(unpacker, output)
                             : compression == COMPRESSION_ZSTD ? step_zstd(unpacker, output)
                                                               : step_xz(unpacker, output);
    unpacker->in_member = result == STEP_GOING;
    if (unpacker->in_member && !output->size && !packed->size && packed->ended)
        return fail(unpacker, "is truncated", "fetch or make the file again");
    return result;
}

/* NOLINTNEXTLINE(readability-non-const-parameter): it is written through `output`. */
ssize_t unpacker_read(struct unpacker *unpacker, char *buffer, size_t size, const char **failure)
{
    struct lookahead *packed = unpacker->packed;
    struct output output = {buffer, MIN(size, UINT_MAX), 0};

    for (;;) {
        if (!unpacker->in_member && !await_member(unpacker))
            return -1;
        if (!unpacker->in_member && !packed->size && !unpacker->bgzf_unended)
            return 0;

        if (advance(unpacker, &output) == STEP_FAILED) {
            *failure = unpacker->failure;
            return -1;
        }
        if (output.size)
            return (ssize_t)output.size;
        if (!packed->size && !lookahead_extend(packed))
            return -1;
    }
}

static bool start_decoder(struct unpacker *unpacker)
{
    if (unpacker->compression == COMPRESSION_GZIP) {
        unpacker->gzip_extra = malloc(GZIP_EXTRA_SIZE);
        return unpacker->gzip_extra && inflateInit2(&unpacker->gzip, GZIP_WINDOW_BITS) == Z_OK &&
               record_gzip_header(unpacker);
    }

    /* Left to itself, malloc would raise this, and each thread's heap could keep an old window. */
    (void)mallopt(M_MMAP_THRESHOLD, (int)MEBIBYTE);
    if (unpacker->compression == COMPRESSION_XZ)
        return lzma_stream_decoder(&unpacker->xz, window_limit(unpacker->memory) + UNPACK_OVERHEAD,
                                   LZMA_CONCATENATED | LZMA_TELL_UNSUPPORTED_CHECK) == LZMA_OK;

    int largest = ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound;
    unpacker->zstd = ZSTD_createDCtx();
    return unpacker->zstd &&
           !ZSTD_isError(ZSTD_DCtx_setParameter(unpacker->zstd, ZSTD_d_windowLogMax, largest));
}

struct unpacker *unpacker_new(enum compression compression, struct lookahead *packed,
                              uint64_t memory)
{
    struct unpacker *unpacker = malloc(sizeof *unpacker);

    if (!unpacker)
        return NULL;
    *unpacker = (struct unpacker){.compression = compression, .packed = packed, .memory = memory};
    if (start_decoder(unpacker))
        return unpacker;
    unpacker_free(unpacker);
    return NULL;
}

void unpacker_free(struct unpacker *unpacker)
{
    if (!unpacker)
        return;
    /* Each of these accepts a decoder that was never started. */
    inflateEnd(&unpacker->gzip);
    ZSTD_freeDCtx(unpacker->zstd);
    lzma_end(&unpacker->xz);
    free(unpacker->gzip_extra);
    free(unpacker);
}
