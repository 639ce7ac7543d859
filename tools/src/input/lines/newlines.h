/* Finding the newlines of a buffer. */
#ifndef TOOLS_INPUT_LINES_NEWLINES_H
#define TOOLS_INPUT_LINES_NEWLINES_H

#include "input/lines/places.h"

place_finder find_newlines;

#endif
