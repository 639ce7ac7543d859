/* What a JSON value holds at some paths, by a walk over the tree that Jansson makes of it. */
#ifndef TESTS_FUZZ_JSON_MODEL_H
#define TESTS_FUZZ_JSON_MODEL_H

#include "input/batch.h"

#include <jansson.h>

enum model_verdict {
    MODEL_JSON,
    MODEL_NOT_JSON,
    MODEL_UNSURE, /* Jansson refuses it, but perhaps for something that the reader allows. */
};

struct model_value {
    enum model_verdict verdict;

    /* Only for MODEL_JSON. */
    enum line_flaw flaw;
    uint32_t found; /* Bit i is set if there is something at path i. */
    json_t *keys;   /* An array, which the caller releases. */
};

/* Each path has a dot before every name, and no brackets. The list ends with NULL. */
struct model_value model_value(mmb_key text, const char *const *paths);

/* Whether this key is the text of that item of model_value.keys. */
bool model_spells(mmb_key key, const json_t *value);

#endif
