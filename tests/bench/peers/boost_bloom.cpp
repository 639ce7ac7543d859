#include "boost_bloom.h"

#define XXH_INLINE_ALL
#include <array>
#include <boost/bloom.hpp>
#include <cstdlib>
#include <sys/mman.h>
#include <xxhash.h>

struct boost_filter {
    virtual ~boost_filter() = default;
    virtual const char *name() const = 0;
    virtual uint64_t bits() const = 0;
    virtual void add_many(const peer_keys &keys) = 0;
    virtual void has_many(const peer_keys &keys, mmb_answer *answers) const = 0;
    virtual void has_singly(const peer_keys &keys, mmb_answer *answers) const = 0;
};

namespace
{

template <preparation Preparation> struct xxh3 {
    using is_avalanching = std::true_type;
    using key = mmb_key;

    static const key *first_of(const peer_keys &keys)
    {
        return keys.keys;
    }

    __attribute__((flatten, always_inline)) size_t operator()(const key &given) const
    {
        std::array<char, LONGEST_KEY> room;
        const mmb_key prepared = prepare_key(Preparation, given, room.data());
        return XXH3_64bits(prepared.data, prepared.size);
    }
};

template <> struct xxh3<VALUES> {
    using is_avalanching = std::true_type;
    using key = int64_t;

    static const key *first_of(const peer_keys &keys)
    {
        return keys.values;
    }

    __attribute__((flatten, always_inline)) size_t operator()(const key &value) const
    {
        return XXH3_64bits(&value, sizeof value);
    }
};

/* mmbits asks for huge pages, so its peer gets them too. */
template <typename T> struct huge_pages {
    using value_type = T;

    huge_pages() = default;
    template <typename Other> explicit huge_pages(const huge_pages<Other> & /* other */)
    {
    }

    T *allocate(size_t count)
    {
        const size_t page = size_t{2} << 20;
        const size_t size = (count * sizeof(T) + page - 1) / page * page;
        void *memory = std::aligned_alloc(page, size);
        if (memory == nullptr)
            throw std::bad_alloc();
        madvise(memory, size, MADV_HUGEPAGE);
        return static_cast<T *>(memory);
    }

    void deallocate(T *memory, size_t /* count */)
    {
        std::free(memory);
    }
    bool operator==(const huge_pages & /* other */) const
    {
        return true;
    }
    bool operator!=(const huge_pages & /* other */) const
    {
        return false;
    }
};

template <typename Hash, size_t Blocks, typename Subfilter>
class variant final : public boost_filter
{
    using key = typename Hash::key;

  public:
    variant(const char *name, uint64_t capacity, double fpr) : m_name(name), m_filter(capacity, fpr)
    {
    }

    const char *name() const override
    {
        return m_name;
    }
    uint64_t bits() const override
    {
        return m_filter.capacity();
    }

    void add_many(const peer_keys &keys) override
    {
        m_filter.insert(Hash::first_of(keys), Hash::first_of(keys) + keys.count);
    }

    void has_many(const peer_keys &keys, mmb_answer *answers) const override
    {
        m_filter.may_contain(Hash::first_of(keys), Hash::first_of(keys) + keys.count,
                             [&](const key & /* key */, bool found) {
                                 *answers++ = static_cast<mmb_answer>(found);
                             });
    }

    void has_singly(const peer_keys &keys, mmb_answer *answers) const override
    {
        const key *first = Hash::first_of(keys);
        for (size_t i = 0, count = keys.count; i < count; i++)
            answers[i] = static_cast<mmb_answer>(m_filter.may_contain(first[i]));
    }

  private:
    const char *m_name;
    boost::bloom::filter<key, Blocks, Subfilter, 0, Hash, huge_pages<unsigned char>> m_filter;
};

/* The fastest types read one cache line for a key. At low rates they need much more room than those
 * which read two, so both sorts take part. */
template <preparation Preparation>
boost_filter *new_variant(unsigned number, uint64_t capacity, double fpr)
{
    using namespace boost::bloom;
    using hash = xxh3<Preparation>;
    const bool is_low = fpr < 5e-4;
    if (number == 0)
        return new variant<hash, 1, fast_multiblock64<8>>("fast_multiblock64<8>", capacity, fpr);
    if (number == 1 && is_low)
        return new variant<hash, 2, fast_multiblock64<8>>("2 of fast_multiblock64<8>", capacity,
                                                          fpr);
    if (number == 1)
        return new variant<hash, 1, fast_multiblock32<8>>("fast_multiblock32<8>", capacity, fpr);
    if (is_low)
        return new variant<hash, 1, fast_multiblock32<16>>("fast_multiblock32<16>", capacity, fpr);
    return new variant<hash, 1, block<uint64_t, 6>>("block<uint64_t,6>", capacity, fpr);
}

} // namespace

boost_filter *boost_new(unsigned variant, preparation preparation, uint64_t capacity, double fpr)
{
    switch (preparation) {
    case VALUES:
        return new_variant<VALUES>(variant, capacity, fpr);
    case LOWER_CASE:
        return new_variant<LOWER_CASE>(variant, capacity, fpr);
    case PARSE_DECIMAL:
        return new_variant<PARSE_DECIMAL>(variant, capacity, fpr);
    case PARSE_IPV4:
        return new_variant<PARSE_IPV4>(variant, capacity, fpr);
    default:
        return new_variant<AS_THEY_ARE>(variant, capacity, fpr);
    }
}

void boost_free(boost_filter *filter)
{
    delete filter;
}

const char *boost_name(const boost_filter *filter)
{
    return filter->name();
}

uint64_t boost_bits(const boost_filter *filter)
{
    return filter->bits();
}

void boost_add_many(boost_filter *filter, const peer_keys *keys)
{
    filter->add_many(*keys);
}

void boost_has_many(const boost_filter *filter, const peer_keys *keys, mmb_answer *answers)
{
    filter->has_many(*keys, answers);
}

void boost_has_singly(const boost_filter *filter, const peer_keys *keys, mmb_answer *answers)
{
    filter->has_singly(*keys, answers);
}
