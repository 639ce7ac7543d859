/* Finding where dots or colons are spaced as an address's. Most text has no such place. */
#ifndef TOOLS_INPUT_LINES_CANDIDATES_H
#define TOOLS_INPUT_LINES_CANDIDATES_H

#include "input/lines/places.h"

/* The first dot of three, or a colon of a run of hex digits and colons that has four or a pair. */
place_finder find_candidates;

#endif
