#include "stores.h"

#include "layout.h"
#include "support.h"

#include <signal.h>
#include <sys/mman.h>
#include <unistd.h>

static void (*before_store)(size_t offset);
static stretch mappings[MOST_MAPPINGS];
static size_t mapping_count;
static size_t page_size;
static char *open_page;

static void close_page(void)
{
    if (open_page)
        mprotect(open_page, page_size, PROT_READ);
    open_page = NULL;
}

/* The trap flag raises SIGTRAP after the next instruction. */
static void set_trap_flag(ucontext_t *context, bool set)
{
#ifdef __x86_64__
    const greg_t trap_flag = 0x100;
    greg_t *flags = &context->uc_mcontext.gregs[REG_EFL];
    *flags = set ? *flags | trap_flag : *flags & ~trap_flag;
#else
    (void)context;
    (void)set;
#endif
}

static void on_trap(int number, siginfo_t *info, void *context)
{
    (void)number;
    (void)info;
    close_page();
    set_trap_flag(context, false);
}

static void on_store(int number, siginfo_t *info, void *context)
{
    for (const stretch *each = mappings; each < mappings + mapping_count; each++) {
        const size_t offset = (uintptr_t)info->si_addr - (uintptr_t)each->start;
        if (offset >= each->size)
            continue;
        before_store(offset);
        close_page();
        open_page = (char *)each->start + offset / page_size * page_size;
        mprotect(open_page, page_size, PROT_READ | PROT_WRITE);
        set_trap_flag(context, offset < FIRST_STAGE_OFFSET);
        return;
    }
    signal(number, SIG_DFL);
}

void watch_stores(void (*action)(size_t offset))
{
    const struct sigaction store = {.sa_sigaction = on_store, .sa_flags = SA_SIGINFO};
    const struct sigaction trap = {.sa_sigaction = on_trap, .sa_flags = SA_SIGINFO};
    EXPECT(sigaction(SIGSEGV, &store, NULL) == 0 && sigaction(SIGTRAP, &trap, NULL) == 0,
           "cannot catch stores");
    before_store = action;
    page_size = (size_t)getpagesize();

    /* The protection that this gave a mapping keeps it from being found twice. */
    close_page();
    const size_t found =
        find_writable_mappings(mappings + mapping_count, MOST_MAPPINGS - mapping_count);
    for (size_t i = 0; i < found; i++, mapping_count++)
        EXPECT(mprotect(mappings[mapping_count].start, mappings[mapping_count].size, PROT_READ) ==
                   0,
               "cannot protect the file");
}
