#include "input/sniff.h"

#include "input/scan.h"

#include <mmbits/foreign.h>
#include <mmbits/inspect.h>
#include <mmbits/ring.h>
#include <string.h>
#include <sys/param.h>

_Static_assert(SNIFF_SIZE >= MMB_RING_MAGIC_SIZE && SNIFF_SIZE >= MMB_FOREIGN_MAGIC_SIZE,
               "every format must show in what is sniffed");

#define UTF16_SAMPLE_SIZE 16
#define TAR_MAGIC_OFFSET 257

#define PACKED(what, tool) "is " what ", not lines of keys; pipe it through '" tool "'"
#define TABLE(what) "is " what ", not lines of keys; export it as CSV, and use --column NAME"
#define ENCODED(name) "is " name " text; pipe it through 'iconv -f " name " -t UTF-8'"
#define UNMARKED(name)                                                                             \
    "looks like " name " text with no byte order mark; "                                           \
    "pipe it through 'iconv -f " name " -t UTF-8'"
#define MAGIC(bytes)                                                                               \
    {                                                                                              \
        bytes, sizeof(bytes) - 1                                                                   \
    }

struct magic {
    const char *bytes;
    size_t size;
};

static const struct {
    const char *name;
    const char *suffix;
    struct magic magic;
} compressions[] = {
    [COMPRESSION_GZIP] = {"gzip", ".gz", MAGIC("\x1F\x8B")},
    [COMPRESSION_ZSTD] = {"zstd", ".zst", MAGIC("\x28\xB5\x2F\xFD")},
    [COMPRESSION_XZ] = {"xz", ".xz", MAGIC("\3757zXZ\0")},
};

/* A skippable zstd frame, with which pzstd begins, has this after any byte from 0x50 to 0x5F. */
static const struct magic skippable_frame = MAGIC("\x2A\x4D\x18");

static const char zip_refusal[] =
    "is a zip archive or a spreadsheet (xlsx, ods), not lines of keys; "
    "extract an archive with 'unzip -p', or save a sheet as CSV and use --column NAME";

static const struct signature {
    size_t offset;
    struct magic magic;
    const char *refusal;
} signatures[] = {
    {0, MAGIC("\x04\x22\x4D\x18"), PACKED("lz4 data", "lz4 -dc")},
    {0, MAGIC("\x02\x21\x4C\x18"), PACKED("lz4 data", "lz4 -dc")},
    {0, MAGIC("\x1F\x9D"), PACKED("compress (.Z) data", "gzip -dc")},
    {0, MAGIC("\x5D\0\0"), PACKED("lzma data", "xz -dc")},
    {0, MAGIC("7z\xBC\xAF\x27\x1C"), "is a 7z archive, not lines of keys; extract it first"},
    {0, MAGIC("Rar!\x1A\x07"), "is a RAR archive, not lines of keys; extract it first"},
    {0, MAGIC("PK\3\4"), zip_refusal},
    {0, MAGIC("PK\5\6"), zip_refusal},
    {0, MAGIC("\xD0\xCF\x11\xE0\xA1\xB1"), TABLE("a spreadsheet (xls) or other Office file")},
    {0, MAGIC("PAR1\x15"), TABLE("a Parquet file")},
    {0, MAGIC("SQLite format 3\0"), TABLE("an SQLite database")},
    {0, MAGIC("\xFF\xFE\0\0"), ENCODED("UTF-32")},
    {0, MAGIC("\0\0\xFE\xFF"), ENCODED("UTF-32")},
    {TAR_MAGIC_OFFSET, MAGIC("ustar\0"), "is a tar archive, not lines of keys; use 'tar -xOf'"},
    {TAR_MAGIC_OFFSET, MAGIC("ustar  \0"), "is a tar archive, not lines of keys; use 'tar -xOf'"},
};

static bool has_magic(const char *bytes, size_t size, size_t offset, struct magic magic)
{
    return size >= offset + magic.size && memcmp(bytes + offset, magic.bytes, magic.size) == 0;
}

static bool falls_short_of(const char *bytes, size_t size, struct magic magic)
{
    return size < magic.size && memcmp(bytes, magic.bytes, size) == 0;
}

static bool may_open_skippable_frame(const char *bytes, size_t size)
{
    return size && (bytes[0] & 0xF0) == 0x50;
}

enum compression sniff_compression(const char *bytes, size_t size)
{
    for (enum compression kind = COMPRESSION_GZIP; kind <= COMPRESSION_XZ; kind++)
        if (has_magic(bytes, size, 0, compressions[kind].magic))
            return kind;
    return may_open_skippable_frame(bytes, size) && has_magic(bytes, size, 1, skippable_frame)
               ? COMPRESSION_ZSTD
               : COMPRESSION_NONE;
}

bool may_start_compression(const char *bytes, size_t size)
{
    for (enum compression kind = COMPRESSION_GZIP; kind <= COMPRESSION_XZ; kind++)
        if (falls_short_of(bytes, size, compressions[kind].magic))
            return true;
    return may_open_skippable_frame(bytes, size) &&
           falls_short_of(bytes + 1, size - 1, skippable_frame);
}

const char *compression_name(enum compression compression)
{
    return compressions[compression].name;
}

const char *sniff_utf16(const char *bytes, size_t size)
{
    if (has_magic(bytes, size, 0, (struct magic)MAGIC("\xFF\xFE")))
        return "UTF-16LE";
    return has_magic(bytes, size, 0, (struct magic)MAGIC("\xFE\xFF")) ? "UTF-16BE" : NULL;
}

/* "BZh9" alone could be a key, so the mark of the first block or of the end must follow. */
static bool is_bzip2(const char *bytes, size_t size)
{
    return size >= 10 && memcmp(bytes, "BZh", 3) == 0 &&
           (memcmp(bytes + 4, "1AY&SY", 6) == 0 ||
            memcmp(bytes + 4, "\x17\x72\x45\x38\x50\x90", 6) == 0);
}

/* UTF-16 without a byte order mark shows in the zero high byte of each Latin character. */
static bool has_alternate_zeros(const char *bytes, size_t size, size_t parity)
{
    for (size_t i = 0; i < size && i < UTF16_SAMPLE_SIZE; i++)
        if ((bytes[i] == 0) != (i % 2 == parity))
            return false;
    return size >= 4;
}

/* These formats have little or no magic, so a zero byte must show that this is not text. */
static const char *foreign_refusal(const char *bytes, size_t size)
{
    size = MIN(size, MMB_FOREIGN_MAGIC_SIZE);
    const mmb_foreign_format format =
        memchr(bytes, 0, size) ? mmb_foreign_format_of(bytes, size) : MMB_UNKNOWN_FORMAT;
    if (format == MMB_ROARING)
        return "is a Roaring bitmap, not lines of keys; 'mmbits import' converts it";
    if (format == MMB_ROARING64)
        return "is a 64-bit Roaring bitmap, not lines of keys; 'mmbits import --exact' converts it";
    return format ? "is a DCSO or Guava filter, not lines of keys; give it as FILE to has, filter "
                    "or info"
                  : NULL;
}

const char *sniff_refusal(const char *bytes, size_t size)
{
    if (mmb_has_magic(bytes, size))
        return "is an mmbits file, not lines of keys; 'mmbits list' prints those of an exact set "
               "or bitmap";
    if (mmb_has_ring_magic(bytes, size))
        return "is an mmbits ring or other LMDB file, not lines of keys";
    if (sniff_compression(bytes, size) != COMPRESSION_NONE)
        return "is compressed twice; decompress it once first";
    for (size_t i = 0; i < sizeof signatures / sizeof *signatures; i++)
        if (has_magic(bytes, size, signatures[i].offset, signatures[i].magic))
            return signatures[i].refusal;
    if (is_bzip2(bytes, size))
        return PACKED("bzip2 data", "bzip2 -dc");
    if (has_alternate_zeros(bytes, size, 1))
        return UNMARKED("UTF-16LE");
    if (has_alternate_zeros(bytes, size, 0))
        return UNMARKED("UTF-16BE");
    return foreign_refusal(bytes, size);
}

/* Any bytes may be integers. A magic of six bytes is too rare for that, but with a shorter one the
 * name must agree. */
const char *sniff_raw_refusal(const char *name, const char *bytes, size_t size)
{
    const enum compression compression = sniff_compression(bytes, size);
    const char *suffix = strrchr(name, '.');

    if (has_magic(bytes, size, 0, (struct magic)MAGIC("\x93NUMPY")))
        return "is a NumPy file with a header, not raw integers; write the array with tofile()";
    if (compression == COMPRESSION_XZ || (compression != COMPRESSION_NONE && suffix &&
                                          strcmp(suffix, compressions[compression].suffix) == 0))
        return "is compressed, and --binary reads only raw integers; decompress it into a pipe";
    return NULL;
}

bool is_web_page(const char *text, size_t size)
{
    static const char *const tags[] = {"!DOCTYPE", "html", "head", "body",  "title",  "meta",
                                       "h1",       "?xml", "!--",  "Error", "script", NULL};
    const char *end = text + size;
    const char *start = size ? skip_blanks(skip_byte_order_mark(text, end), end) : end;
    const char *stop = start;

    while (stop < end && *stop != '>' && !is_blank(*stop))
        stop++;
    return start < stop && *start == '<' && is_among(key_between(start + 1, stop), tags);
}
