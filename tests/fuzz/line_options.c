#include "line_options.h"

enum {
    LISTED_FIELDS = 7,
};

/* With its top bit set, the other bits of the byte are a list of the first fields. */
static struct fields choose_fields(struct choices *choices)
{
    static const uint32_t far_fields[] = {600, UINT32_MAX - 1};
    const uint8_t form = choose_byte(choices);
    struct fields fields = {0};

    if (form & 1U << LISTED_FIELDS) {
        for (uint32_t i = 0; i < LISTED_FIELDS; i++)
            if (form & 1U << i)
                fields.numbers[fields.count++] = i + 1;
    } else if (form % 8 == 7) {
        for (; fields.count < MOST_FIELDS; fields.count++)
            fields.numbers[fields.count] = fields.count + 1;
    } else if (form % 8 >= 5) {
        fields.numbers[fields.count++] = far_fields[form % 8 - 5];
    } else if (form % 8 >= 2) {
        fields.numbers[fields.count++] = form % 8U - 1;
    } else {
        fields.all = form % 8;
    }
    return fields;
}

struct line_options choose_line_options(struct choices *choices)
{
    static const mmb_key_rule rules[] = {MMB_KEYS_TEXT, MMB_KEYS_BYTES, MMB_KEYS_INT, MMB_KEYS_UINT,
                                         MMB_KEYS_IP,   MMB_KEYS_HEX,   MMB_KEYS_HOST};
    struct line_options options;

    options.purpose = choose_byte(choices) % (FOR_MATCHING + 1);
    options.rule = CHOOSE_FROM(rules, choices);
    options.fields = choose_fields(choices);
    options.delimiter = (char)choose_byte(choices);

    if (syntax_of(&options).one_key && (options.fields.all || options.fields.count > 1))
        options.fields = (struct fields){.count = 1, .numbers = {1}};
    /* Blanks are the usual separator, so half of all bytes stand for them. */
    if ((!options.fields.all && !options.fields.count) || options.delimiter & 0x80 ||
        options.delimiter == '\n' || options.delimiter == '\r')
        options.delimiter = 0;
    return options;
}
