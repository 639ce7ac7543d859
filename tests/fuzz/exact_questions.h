/* Asking an exact set everything, and comparing the answers with its own listing. */
#ifndef TESTS_FUZZ_EXACT_QUESTIONS_H
#define TESTS_FUZZ_EXACT_QUESTIONS_H

#include "exact_sample.h"
#include "questions.h"

/* The sample's keys are asked for only if the set still has its key rule. */
void ask_exact_set(mmb_set *set, enum health health, const struct exact_sample *sample);

/* Reads up to `pages` pages, and says whether there may be more. The set may be damaged. */
bool skim_listing(mmb_listing *listing, mmb_key_rule rule, size_t pages);

#endif
