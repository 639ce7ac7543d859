/* Which of Arrow's types hold keys, and how. */
#include "arrow.h"

#include <stdlib.h>

#define COUNT_OF(array) (sizeof(array) / sizeof *(array))

static bool equals(mmb_key text, const char *string)
{
    return text.size == strlen(string) && memcmp(text.data, string, text.size) == 0;
}

static mmb_key take_string(const char **metadata)
{
    int32_t size;
    memcpy(&size, *metadata, sizeof size);
    const mmb_key string = {*metadata + sizeof size, (size_t)size};
    *metadata += sizeof size + string.size;
    return string;
}

/* Empty if the type is no extension. Metadata is a count, and that many pairs of strings. */
static mmb_key extension_name(const struct arrow_schema *schema)
{
    const char *metadata = schema->metadata;
    int32_t pairs = 0;
    if (metadata) {
        memcpy(&pairs, metadata, sizeof pairs);
        metadata += sizeof pairs;
    }
    for (; pairs > 0; pairs--) {
        const mmb_key name = take_string(&metadata);
        const mmb_key value = take_string(&metadata);
        if (equals(name, "ARROW:extension:name"))
            return value;
    }
    return (mmb_key){"", 0};
}

/* Its storage may be integers that are no keys, as that of a bool8 or a pandas period is. */
static bool refuse_extension(mmb_key name)
{
    PyObject *text = PyUnicode_DecodeUTF8(name.data, (Py_ssize_t)name.size, "replace");
    if (text)
        PyErr_Format(PyExc_TypeError,
                     "keys are strings, binary, integers or UUIDs, not the Arrow extension type "
                     "%U; cast the column to its storage type if that holds the keys",
                     text);
    Py_XDECREF(text);
    return false;
}

static bool refuse_format(const char *format)
{
    static const struct {
        const char *prefix;
        const char *name;
    } names[] = {
        {"b", "bools"},
        {"e", "floats"},
        {"f", "floats"},
        {"g", "floats"},
        {"d:", "decimals"},
        {"td", "dates"},
        {"tt", "times"},
        {"ts", "timestamps"},
        {"tD", "durations"},
        {"ti", "intervals"},
        {"+m", "maps"},
        {"+u", "unions"},
        {"+r", "a run-end encoded array"},
        {"+", "lists"},
    };
    if (strcmp(format, "+s") == 0)
        return refuse(PyExc_TypeError, "keys are one column, not a table or struct; pick a "
                                       "column, as in table[\"name\"]");
    const char *name = "this type";
    for (size_t i = COUNT_OF(names); i-- > 0;)
        if (strncmp(format, names[i].prefix, strlen(names[i].prefix)) == 0)
            name = names[i].name;
    PyErr_Format(PyExc_TypeError,
                 "keys are strings, binary, integers or UUIDs, not %s (Arrow format \"%s\"); cast "
                 "the column to one of those",
                 name, format);
    return false;
}

static bool read_format(const char *format, struct column *column)
{
    static const struct {
        const char *format;
        enum layout layout;
        enum content content;
        unsigned width;
    } types[] = {
        {"u", OFFSETS, TEXT, 4},   {"z", OFFSETS, BINARY, 4}, {"U", OFFSETS, TEXT, 8},
        {"Z", OFFSETS, BINARY, 8}, {"vu", VIEWS, TEXT, 16},   {"vz", VIEWS, BINARY, 16},
        {"c", INTEGERS, TEXT, 1},  {"C", INTEGERS, TEXT, 1},  {"s", INTEGERS, TEXT, 2},
        {"S", INTEGERS, TEXT, 2},  {"i", INTEGERS, TEXT, 4},  {"I", INTEGERS, TEXT, 4},
        {"l", INTEGERS, TEXT, 8},  {"L", INTEGERS, TEXT, 8},  {"n", NULLS, TEXT, 0},
    };
    if (strncmp(format, "w:", 2) == 0) {
        *column = (struct column){FIXED_SIZE, BINARY, .width = strtoul(format + 2, NULL, 10)};
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(types); i++) {
        if (strcmp(format, types[i].format) == 0) {
            *column = (struct column){types[i].layout, types[i].content,
                                      .is_signed = *format >= 'a', .width = types[i].width};
            return true;
        }
    }
    return refuse_format(format);
}

static bool read_plain_type(const struct arrow_schema *schema, struct column *column)
{
    const mmb_key extension = extension_name(schema);
    const bool is_uuid = equals(extension, "arrow.uuid") && strcmp(schema->format, "w:16") == 0;
    if (extension.size > 0 && !is_uuid)
        return refuse_extension(extension);
    if (!read_format(schema->format, column))
        return false;
    column->content = is_uuid ? UUIDS : column->content;
    return true;
}

/* A dictionary's own format is that of its codes. */
bool read_arrow_type(const struct arrow_schema *schema, struct batch *batch)
{
    batch->has_codes = schema->dictionary != NULL;
    if (!batch->has_codes)
        return read_plain_type(schema, &batch->keys);
    if (!read_plain_type(schema, &batch->codes))
        return false;
    if (batch->codes.layout != INTEGERS || schema->dictionary->dictionary)
        return refuse(PyExc_TypeError, "a dictionary must have integer codes and plain values");
    return read_plain_type(schema->dictionary, &batch->keys);
}
