#include "boost_bloom.h"

#define XXH_INLINE_ALL
#include <boost/bloom.hpp>
#include <cstdlib>
#include <sys/mman.h>
#include <xxhash.h>

struct boost_filter {
    virtual ~boost_filter() = default;
    virtual const char *name() const = 0;
    virtual uint64_t bits() const = 0;
    virtual void add_many(const mmb_key *keys, size_t count) = 0;
    virtual void has_many(const mmb_key *keys, size_t count, mmb_answer *answers) const = 0;
    virtual void has_singly(const mmb_key *keys, size_t count, mmb_answer *answers) const = 0;
};

namespace
{

struct xxh3 {
    using is_avalanching = std::true_type;

    __attribute__((flatten, always_inline)) size_t operator()(const mmb_key &key) const
    {
        return XXH3_64bits(key.data, key.size);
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

template <typename Subfilter> class variant final : public boost_filter
{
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

    void add_many(const mmb_key *keys, size_t count) override
    {
        m_filter.insert(keys, keys + count);
    }

    void has_many(const mmb_key *keys, size_t count, mmb_answer *answers) const override
    {
        m_filter.may_contain(keys, keys + count, [&](const mmb_key & /* key */, bool found) {
            *answers++ = static_cast<mmb_answer>(found);
        });
    }

    void has_singly(const mmb_key *keys, size_t count, mmb_answer *answers) const override
    {
        for (size_t i = 0; i < count; i++)
            answers[i] = static_cast<mmb_answer>(m_filter.may_contain(keys[i]));
    }

  private:
    const char *m_name;
    boost::bloom::filter<mmb_key, 1, Subfilter, 0, xxh3, huge_pages<unsigned char>> m_filter;
};

} // namespace

/* The block types that read one cache line for a key, which are Boost's fastest. */
boost_filter *boost_new(unsigned variant_number, uint64_t capacity, double fpr)
{
    using namespace boost::bloom;
    if (variant_number == 0)
        return new variant<fast_multiblock32<8>>("fast_multiblock32<8>", capacity, fpr);
    if (variant_number == 1)
        return new variant<fast_multiblock64<8>>("fast_multiblock64<8>", capacity, fpr);
    if (fpr > 0.005)
        return new variant<block<uint64_t, 5>>("block<uint64_t,5>", capacity, fpr);
    return new variant<block<uint64_t, 7>>("block<uint64_t,7>", capacity, fpr);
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

void boost_add_many(boost_filter *filter, const mmb_key *keys, size_t count)
{
    filter->add_many(keys, count);
}

void boost_has_many(const boost_filter *filter, const mmb_key *keys, size_t count,
                    mmb_answer *answers)
{
    filter->has_many(keys, count, answers);
}

void boost_has_singly(const boost_filter *filter, const mmb_key *keys, size_t count,
                      mmb_answer *answers)
{
    filter->has_singly(keys, count, answers);
}
