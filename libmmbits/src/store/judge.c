#include "store/judge.h"

#include "simd/kernels.h"

uint64_t mmb_count_cells(const mmb_header *header, const uint8_t *bytes, size_t size)
{
    return mmb_best_kernels()->count_cells(bytes, size, header->cell_bits);
}

uint64_t mmb_entry_of_bytes(const mmb_header *header, uint64_t chunk, const uint8_t *bytes)
{
    const size_t size = mmb_chunk_size(header, chunk);
    const uint64_t count = mmb_count_cells(header, bytes, size);
    if (count == 0)
        return mmb_empty_entry(header, chunk);
    return mmb_clean_entry(header, chunk, count, mmb_best_kernels()->checksum(bytes, size));
}

mmb_verdict mmb_judge_entry(const mmb_header *header, mmb_file_state state, uint64_t chunk,
                            uint64_t entry)
{
    if (mmb_entry_tag(entry) == MMB_TAG_CLEAN)
        return MMB_FOUND_SOUND;
    if (mmb_entry_tag(entry) == MMB_TAG_EMPTY && entry == mmb_empty_entry(header, chunk))
        return MMB_FOUND_EMPTY;
    return !mmb_is_sealed(state) && mmb_is_dirty_entry(header, chunk, entry) ? MMB_FOUND_UNCHECKED
                                                                             : MMB_FOUND_BAD_ENTRY;
}

/* A file can have millions of whole chunks of zeros at no cost, as a hole. */
static uint64_t checksum_of_zeros(size_t size)
{
    static _Alignas(64) uint8_t zeros[MMB_CHUNK_SIZE];
    static _Atomic uint64_t of_whole_chunk;
    if (size < MMB_CHUNK_SIZE)
        return mmb_best_kernels()->checksum(zeros, size);
    if (!of_whole_chunk)
        of_whole_chunk = mmb_best_kernels()->checksum(zeros, size);
    return of_whole_chunk;
}

static bool overruns(const mmb_header *header, uint64_t chunk, const uint8_t *bytes)
{
    const uint64_t cells = header->positions - (chunk << header->chunk_shift);
    const uint64_t end = mmb_chunk_size(header, chunk) * 8;
    for (uint64_t bit = cells * header->cell_bits; bit < end; bit++)
        if (bytes[bit / 8] >> bit % 8 & 1)
            return true;
    return false;
}

mmb_verdict mmb_judge_bytes(const mmb_header *header, mmb_file_state state, uint64_t chunk,
                            uint64_t entry, const uint8_t *bytes, bool closely)
{
    const size_t size = mmb_chunk_size(header, chunk);
    if (mmb_entry_tag(entry) == MMB_TAG_EMPTY)
        return bytes ? MMB_FOUND_BAD_BYTES : MMB_FOUND_EMPTY;
    if (mmb_entry_tag(entry) == MMB_TAG_DIRTY) {
        const uint64_t floor = mmb_entry_floor(entry, state);
        const bool missing = floor > 0 && (!bytes || mmb_count_cells(header, bytes, size) < floor);
        return missing ? MMB_FOUND_CELLS_MISSING : MMB_FOUND_UNCHECKED;
    }

    uint64_t count = mmb_entry_count(entry);
    if (closely)
        count = bytes ? mmb_count_cells(header, bytes, size) : 0;
    const uint64_t checksum =
        bytes ? mmb_best_kernels()->checksum(bytes, size) : checksum_of_zeros(size);
    if (entry != mmb_clean_entry(header, chunk, count, checksum))
        return MMB_FOUND_BAD_BYTES;
    return closely && bytes && overruns(header, chunk, bytes) ? MMB_FOUND_OVERRUN : MMB_FOUND_SOUND;
}
