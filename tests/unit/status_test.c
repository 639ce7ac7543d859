/* The names of statuses. */
#include <mmbits/base.h>

#include <criterion/criterion.h>

#define SPELT(status)                                                                              \
    {                                                                                              \
        status, #status                                                                            \
    }

static const struct {
    mmb_status status;
    const char *name;
} statuses[] = {
    SPELT(MMB_OK),           SPELT(MMB_ERR_ARGUMENT),  SPELT(MMB_ERR_KEY),
    SPELT(MMB_ERR_RANGE),    SPELT(MMB_ERR_FULL),      SPELT(MMB_ERR_SYSTEM),
    SPELT(MMB_ERR_MEMORY),   SPELT(MMB_ERR_FOREIGN),   SPELT(MMB_ERR_VERSION),
    SPELT(MMB_ERR_DAMAGED),  SPELT(MMB_ERR_EXISTS),    SPELT(MMB_ERR_BUSY),
    SPELT(MMB_ERR_REPLACED), SPELT(MMB_ERR_MISMATCH),  SPELT(MMB_ERR_ABANDONED),
    SPELT(MMB_ERR_ABSENT),   SPELT(MMB_ERR_SATURATED),
};
#define STATUS_COUNT (sizeof statuses / sizeof *statuses)

Test(status, each_is_named_as_the_header_spells_it)
{
    for (size_t i = 0; i < STATUS_COUNT; i++) {
        cr_expect_eq(statuses[i].status, i, "the table skips a status before %s", statuses[i].name);
        cr_expect_str_eq(mmb_status_name(statuses[i].status), statuses[i].name);
    }
}

/* Statuses are numbered without gaps, so this also fails if the table lacks a new one. */
Test(status, any_other_number_is_unknown)
{
    cr_expect_str_eq(mmb_status_name((mmb_status)STATUS_COUNT), "unknown");
    cr_expect_str_eq(mmb_status_name((mmb_status)INT32_MAX), "unknown");
    cr_expect_str_eq(mmb_status_name((mmb_status)-1), "unknown");
}
