/* mmbits: bitmaps and Bloom filters in versioned, memory-mapped files.
 * This header includes all the others. */
#ifndef MMBITS_MMBITS_H
#define MMBITS_MMBITS_H

#include <mmbits/base.h>
#include <mmbits/build.h>
#include <mmbits/change.h>
#include <mmbits/counter.h>
#include <mmbits/dissect.h>
#include <mmbits/estimator.h>
#include <mmbits/follow.h>
#include <mmbits/foreign.h>
#include <mmbits/inspect.h>
#include <mmbits/keys.h>
#include <mmbits/kinds.h>
#include <mmbits/members.h>
#include <mmbits/memory.h>
#include <mmbits/merge.h>
#include <mmbits/params.h>
#include <mmbits/ring.h>
#include <mmbits/set.h>
#include <mmbits/sieve.h>
#include <mmbits/stages.h>
#include <mmbits/system.h>

#endif
