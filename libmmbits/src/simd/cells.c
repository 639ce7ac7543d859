#include "simd/cells.h"

void mmb_test_counters(const mmb_probe *probes, size_t count, uint8_t *hits)
{
    for (size_t i = 0; i < count; i++) {
        bool hit = true;
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            hit &=
                mmb_cell(probes[i].bucket, mmb_probe_cell(probes[i], lane), MMB_COUNTER_BITS) > 0;
        hits[i] = hit;
    }
}

void mmb_raise_counters(const mmb_probe *probes, size_t count, uint8_t *fresh, mmb_delta *delta)
{
    for (size_t i = 0; i < count; i++) {
        const mmb_probe probe = probes[i];
        unsigned were_zero = 0;
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            were_zero +=
                mmb_raise_cell(probe.bucket, mmb_probe_cell(probe, lane), MMB_COUNTER_BITS) == 0;
        mmb_add_to_delta(delta, were_zero);
        fresh[i] = (uint8_t)were_zero;
    }
}

void mmb_lower_counters(const mmb_probe *probes, size_t count, mmb_delta *delta)
{
    for (size_t i = 0; i < count; i++) {
        const mmb_probe probe = probes[i];
        for (unsigned lane = 0; lane < MMB_LANES; lane++)
            mmb_lower_cell(probe.bucket, mmb_probe_cell(probe, lane), MMB_COUNTER_BITS, delta);
    }
}

void mmb_flatten_counters(uint8_t *bits, const uint8_t *counters, size_t size)
{
    for (size_t at = 0; at < size; at += sizeof(uint64_t)) {
        /* Each step halves the number of groups that the 16 bits are spread over. */
        uint64_t word = mmb_nonzero_cells(mmb_load64(counters + at), MMB_COUNTER_BITS);
        word = (word | word >> 3) & 0x0303030303030303U;
        word = (word | word >> 6) & 0x000F000F000F000FU;
        word = (word | word >> 12) & 0x000000FF000000FFU;
        const uint16_t packed = (uint16_t)(word | word >> 24);
        memcpy(bits + at / MMB_COUNTER_BITS, &packed, sizeof packed);
    }
}
