#include "store/mapping.h"

#include "core/libc.h"

#include <errno.h>
#include <mmbits/set.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

/* Every open mapping, for the signal handler. That may take the mutex: it does so only for a fault,
 * and no holder of the mutex touches a mapping. */
static pthread_mutex_t registry_mutex = PTHREAD_MUTEX_INITIALIZER;
static mmb_mapping registry = {.previous = &registry, .next = &registry};
static bool watching_forks;
static bool catching;
static struct sigaction earlier_action;

static void lock_registry(void)
{
    pthread_mutex_lock(&registry_mutex);
}

static void unlock_registry(void)
{
    pthread_mutex_unlock(&registry_mutex);
}

static int protection(bool writable)
{
    return writable ? PROT_READ | PROT_WRITE : PROT_READ;
}

static size_t page_size(void)
{
    return (size_t)getpagesize();
}

static mmb_stretch whole_pages(mmb_stretch stretch)
{
    const size_t skew = (uintptr_t)stretch.bytes % page_size();
    return (mmb_stretch){stretch.bytes - skew, stretch.size + skew};
}

static void start_at(mmb_mapping *mapping, uint8_t *bytes)
{
    mapping->bytes = bytes;
    mapping->all[0] = (mmb_stretch){bytes, mapping->size};
    mapping->widest = mapping->all;
}

void mmb_mapping_borrow(mmb_mapping *mapping, const uint8_t *bytes, size_t size,
                        size_t guarded_offset, const char *path)
{
    *mapping = (mmb_mapping){.size = size, .path = path, .is_borrowed = true};
    start_at(mapping, (uint8_t *)bytes);
    mapping->complement = ~mmb_load64(bytes + guarded_offset);
    mapping->guard = (mmb_guard){(const uint64_t *)(bytes + guarded_offset), &mapping->complement};
}

/* FUSE with direct_io shares no mapping. Then nobody writes through one, and a private one does. */
static uint8_t *map_file(int fd, uint64_t offset, size_t size, bool writable)
{
    uint8_t *pages = mmap(NULL, size, protection(writable), MAP_SHARED, fd, (off_t)offset);
    if (pages == MAP_FAILED && errno == ENODEV && !writable)
        pages = mmap(NULL, size, PROT_READ, MAP_PRIVATE, fd, (off_t)offset);
    return pages;
}

static mmb_status fail_to_map(const mmb_mapping *mapping, size_t size, int error, mmb_error *err)
{
    if (mapping->writable && (error == ENODEV || error == EINVAL))
        return MMB_FAIL_SYSTEM(err, error,
                               "%s: its file system cannot share a mapping, so it can be rebuilt "
                               "there but not changed in place",
                               mapping->path);
    return MMB_FAIL_SYSTEM(err, error, "%s: cannot map %zu bytes", mapping->path, size);
}

mmb_status mmb_mapping_open(mmb_mapping *mapping, int fd, uint64_t offset, size_t size,
                            bool writable, size_t guarded_offset, const char *path, mmb_error *err)
{
    *mapping = (mmb_mapping){.size = size, .writable = writable, .path = path};
    const size_t skew = offset % page_size();
    uint8_t *pages = map_file(fd, offset - skew, skew + size, writable);
    if (pages == MAP_FAILED)
        return fail_to_map(mapping, size, errno, err);
    start_at(mapping, pages + skew);

    const uint64_t guarded = offset + guarded_offset;
    uint8_t *page = mmap(NULL, page_size(), protection(true), MAP_PRIVATE, fd,
                         (off_t)(guarded - guarded % page_size()));
    if (page == MAP_FAILED)
        return MMB_FAIL_SYSTEM(err, errno, "%s: cannot map", path);
    mapping->private_page = page;
    /* Or the store below would read megabytes of a cold file. */
    (void)madvise(page, page_size(), MADV_RANDOM);

    lock_registry();
    const int error =
        watching_forks ? 0 : pthread_atfork(lock_registry, unlock_registry, unlock_registry);
    watching_forks = error == 0;
    if (!error) {
        mapping->previous = &registry;
        mapping->next = registry.next;
        registry.next->previous = mapping;
        registry.next = mapping;
    }
    unlock_registry();
    if (error)
        return MMB_FAIL_SYSTEM(err, error, "%s: cannot map", path);

    uint8_t *complement = page + guarded % page_size();
    atomic_fetch_xor((_Atomic uint64_t *)complement, UINT64_MAX);
    mapping->guard =
        (mmb_guard){(uint64_t *)(mapping->bytes + guarded_offset), (uint64_t *)complement};
    return MMB_OK;
}

void mmb_mapping_close(mmb_mapping *mapping)
{
    lock_registry();
    if (mapping->next) {
        mapping->previous->next = mapping->next;
        mapping->next->previous = mapping->previous;
    }
    unlock_registry();
    for (size_t i = 0; i < MMB_MOST_MAPPINGS && mapping->all[i].bytes && !mapping->is_borrowed;
         i++) {
        const mmb_stretch pages = whole_pages(mapping->all[i]);
        (void)munmap(pages.bytes, pages.size);
    }
    if (mapping->private_page)
        (void)munmap(mapping->private_page, page_size());
    *mapping = (mmb_mapping){0};
}

int mmb_mapping_advise(const mmb_mapping *mapping, uint8_t *bytes, size_t size, int advice)
{
    if (mapping->is_borrowed)
        return 0;
    const mmb_stretch pages = whole_pages((mmb_stretch){bytes, size});
    return TEMP_FAILURE_RETRY(madvise(pages.bytes, pages.size, advice)) == 0 ? 0 : errno;
}

mmb_status mmb_mapping_widen(mmb_mapping *mapping, int fd, size_t size, mmb_error *err)
{
    int error = 0;
    lock_registry();
    const mmb_stretch *last = mapping->widest;
    if (last->size < size) {
        uint8_t *bytes = map_file(fd, 0, 2 * size, mapping->writable);
        if (bytes == MAP_FAILED) {
            error = errno;
        } else {
            mmb_stretch *next = &mapping->all[last - mapping->all + 1];
            *next = (mmb_stretch){bytes, 2 * size};
            mapping->widest = next;
            /* Or its pages would count twice in the process's size. */
            (void)madvise(last->bytes, last->size, MADV_DONTNEED);
        }
    }
    unlock_registry();
    return error ? fail_to_map(mapping, 2 * size, error, err) : MMB_OK;
}

mmb_status mmb_fail_overwritten(const char *path, mmb_error *err)
{
    return MMB_FAIL(err, MMB_ERR_REPLACED,
                    "%s: was overwritten or truncated while in use, or its disk failed; replace a "
                    "file with mv, never with cp",
                    path);
}

static bool contains(const void *start, size_t size, const void *address)
{
    return (uintptr_t)address - (uintptr_t)start < size;
}

static bool map_zeros(mmb_stretch stretch, bool writable)
{
    const mmb_stretch pages = whole_pages(stretch);
    return mmap(pages.bytes, pages.size, protection(writable),
                MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_FIXED, -1, 0) != MAP_FAILED;
}

static bool has_address(const mmb_mapping *mapping, const void *address)
{
    bool found = contains(mapping->private_page, page_size(), address);
    for (const mmb_stretch *each = mapping->all; each <= mapping->widest; each++)
        found |= contains(whole_pages(*each).bytes, whole_pages(*each).size, address);
    return found;
}

/* The guard is broken first, so that whoever reads the zeros will know. */
static bool detach(const mmb_mapping *mapping)
{
    bool detached = map_zeros((mmb_stretch){mapping->private_page, page_size()}, true);
    for (const mmb_stretch *each = mapping->all; detached && each <= mapping->widest; each++)
        detached = map_zeros(*each, mapping->writable);
    return detached;
}

static bool detach_mapping_at(const void *address)
{
    bool detached = false;
    lock_registry();
    for (const mmb_mapping *each = registry.next; each != &registry; each = each->next)
        if (has_address(each, address))
            detached = detach(each);
    unlock_registry();
    return detached;
}

static void on_bus_error(int number, siginfo_t *info, void *context)
{
    const int saved_errno = errno;
    const bool is_fault = info->si_code > 0;
    const bool ours = is_fault && detach_mapping_at(info->si_addr);
    errno = saved_errno;
    if (ours || (earlier_action.sa_handler == SIG_IGN && !is_fault))
        return;

    if (earlier_action.sa_handler == SIG_DFL || earlier_action.sa_handler == SIG_IGN) {
        sigaction(number, &(struct sigaction){.sa_handler = SIG_DFL}, NULL);
        raise(number);
    } else if (earlier_action.sa_flags & SA_SIGINFO) {
        earlier_action.sa_sigaction(number, info, context);
    } else {
        earlier_action.sa_handler(number);
    }
}

void mmb_catch_bus_errors(void)
{
    /* Go, for one, needs every handler to run on its alternate stack. */
    const struct sigaction action = {.sa_sigaction = on_bus_error,
                                     .sa_flags = SA_SIGINFO | SA_ONSTACK | SA_RESTART};
    lock_registry();
    if (!catching)
        sigaction(SIGBUS, &action, &earlier_action);
    catching = true;
    unlock_registry();
}
