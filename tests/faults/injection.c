/* Usage: injection SCENARIO KIND|SCHEME [SYSTEM]
 *
 * Runs a scenario in the current folder, which must be empty, once for each way in which each of
 * its calls can fail. SYSTEM is as for calls_act_as. */
#include "calls.h"
#include "scenarios.h"

#include <dirent.h>
#include <errno.h>
#include <inttypes.h>
#include <string.h>
#include <unistd.h>

/* Which call to strike, and with which of its faults. */
static struct aim {
    size_t call;
    size_t fault;
} aim;

static struct trial trial;
static size_t calls_seen;
static bool call_has_more_faults;

static int strike(const struct call *call)
{
    trial.reads += is_call(call, "pread");
    if ((trial.spares_reads && only_reads(call)) || calls_seen++ != aim.call)
        return CALL_PROCEEDS;

    /* Threads may reorder the calls, so this one can have fewer faults than the last run's. */
    size_t choice = 0;
    while (choice < aim.fault && call->faults[choice + 1])
        choice++;
    call_has_more_faults = call->faults[choice + 1] != 0;
    trial.failed_call = call->name;
    trial.fault = call->faults[choice];

    const size_t end = strlen(situation);
    snprintf(situation + end, sizeof situation - end, ", call %zu (%s: %s)", aim.call, call->name,
             trial.fault == CALL_IS_SHORT ? "short" : strerror(trial.fault));
    return trial.fault;
}

static void check_status(void)
{
    /* Where no hole can be punched, zeros are stored. */
    const bool harmless = !trial.failed_call || trial.fault == EINTR ||
                          trial.fault == CALL_IS_SHORT || has_failed(&trial, "punch");
    REQUIRE(!harmless || !trial.failed, "a needless error: %s", err.message);
    REQUIRE(!has_failed(&trial, "fsync") || trial.failed, "a failed sync went unreported");
}

static void check_leaks(struct holdings before)
{
    const struct holdings after = calls_holdings();
    REQUIRE(after.blocks == before.blocks, "leaked memory");
    REQUIRE(after.mapped_bytes == before.mapped_bytes, "leaked a mapping");
    REQUIRE(after.descriptors == before.descriptors, "leaked a descriptor");
}

static void check_file(void)
{
    if (trial.failed && trial.may_be_absent && access(PATH, F_OK) != 0)
        return;
    if (trial.scheme) {
        check_ring(&trial);
        return;
    }
    REQUIRE(verified_state(PATH) != MMB_LIVE, "leaked a lock");
    require_nothing_held();
    const key_mask keys = keys_in(PATH, trial.kind);
    REQUIRE(keys == trial.keys || (trial.failed && !trial.may_be_absent && keys == trial.former),
            "the keys are %016" PRIx64 ", not %016" PRIx64, keys, trial.keys);
    if (mmb_kind_has(trial.kind, MMB_TRAIT_ADDS))
        repair(PATH);
    REQUIRE(keys_in(PATH, trial.kind) == keys, "a repair changed the keys");
    unlink(PATH);
}

static void check_folder_is_empty(void)
{
    DIR *folder = opendir(".");
    REQUIRE(folder, "cannot list the folder");
    for (const struct dirent *entry; (entry = readdir(folder));) {
        const char *name = entry->d_name;
        const bool could_not_go = has_failed(&trial, "unlinkat") &&
                                  strstr(name, ".mmbits-") == name && strstr(name, ".tmp");
        REQUIRE(strcmp(name, ".") == 0 || strcmp(name, "..") == 0 ||
                    (could_not_go && unlink(name) == 0),
                "left %s", name);
    }
    closedir(folder);
}

static mmb_ring_scheme scheme_named(const char *name)
{
    for (mmb_ring_scheme scheme = MMB_BALANCED; mmb_ring_scheme_name(scheme); scheme++)
        if (strcmp(mmb_ring_scheme_name(scheme), name) == 0)
            return scheme;
    return MMB_SCHEME_DEFAULT;
}

static void run_trial(const struct scenario *scenario, const char *kind)
{
    DESCRIBE("%s, %s", scenario->name, kind);
    trial = (struct trial){.scheme = scheme_named(kind)};
    if (!trial.scheme)
        trial.kind = kind_named(kind);
    calls_seen = 0;
    scenario->prepare(&trial);

    const struct holdings before = calls_holdings();
    calls_set_hook(strike);
    scenario->run(&trial);
    calls_set_hook(NULL);

    check_status();
    check_leaks(before);
    check_file();
    check_folder_is_empty();
}

int main(int argc, char **argv)
{
    DESCRIBE("usage");
    REQUIRE(argc == 3 || argc == 4, "injection SCENARIO KIND|SCHEME [SYSTEM]");
    if (argc == 4)
        calls_act_as(argv[3]);
    const char *kind = argv[2];
    const struct scenario *scenario = scenario_named(argv[1]);

    /* The last trial aims past the last call, and so is free of faults. */
    unsigned faults = 0;
    unsigned errors = 0;
    unsigned in_punching = 0;
    for (run_trial(scenario, kind); trial.failed_call; run_trial(scenario, kind)) {
        faults++;
        errors += trial.failed;
        in_punching += has_failed(&trial, "punch");
        aim = call_has_more_faults ? (struct aim){aim.call, aim.fault + 1}
                                   : (struct aim){aim.call + 1, 0};
    }
    REQUIRE(errors > 0, "no fault gave an error");
    printf("%u faults in %zu calls gave %u errors; %u were in punching holes\n", faults, calls_seen,
           errors, in_punching);
    return 0;
}
