/* Usage: name_races [SYSTEM]
 *
 * Lets a rival in before each call of a create or a rebuild in turn, in the current folder, which
 * must be empty. SYSTEM is as for calls_act_as. */
#include "calls.h"
#include "support.h"

#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#define PATH "set.mmb"

static const char precious[] = "precious";
static const mmb_build_options impatient = {.struct_size = sizeof impatient,
                                            .wait.milliseconds = MMB_WAIT_NEVER};
static mmb_params params;

/* The rival is a process of its own, which does as it is asked and says whether it could. */
enum request {
    PUT_FILE,
    BEGIN_BUILD,
    CANCEL_BUILD,
};
static int rival;

static void serve(int socket)
{
    mmb_builder *builder = NULL;
    for (uint8_t request; read(socket, &request, 1) == 1;) {
        bool done = true;
        if (request == PUT_FILE) {
            const int fd = open(PATH, O_WRONLY | O_CREAT | O_EXCL, 0600);
            done = fd >= 0 && write(fd, precious, sizeof precious) > 0 && close(fd) == 0;
        } else if (request == BEGIN_BUILD) {
            done = mmb_build_start(PATH, &params, &impatient, &builder, &err) == MMB_OK;
            REQUIRE(done || err.status == MMB_ERR_BUSY, "the rival: %s", err.message);
        } else {
            mmb_build_cancel(builder);
            builder = NULL;
        }
        REQUIRE(write(socket, &done, 1) == 1, "cannot answer");
    }
}

static bool ask_rival(enum request request)
{
    bool done;
    REQUIRE(write(rival, &(uint8_t){(uint8_t)request}, 1) == 1 && read(rival, &done, 1) == 1,
            "no rival");
    return done;
}

static struct race {
    enum request request;
    size_t moment;
    size_t calls;
    bool rival_won;
    struct stat found; /* What was there when it came. Zeros if nothing. */
} race;

static int let_rival_in(const struct call *call)
{
    (void)call;
    if (race.calls++ == race.moment) {
        (void)stat(PATH, &race.found);
        race.rival_won = ask_rival(race.request);
    }
    return CALL_PROCEEDS;
}

static void start_race(enum request request, size_t moment)
{
    race = (struct race){.request = request, .moment = moment};
    calls_set_hook(let_rival_in);
}

/* Returns false if the calls ended before the rival's moment. */
static bool end_race(void)
{
    calls_set_hook(NULL);
    return race.calls > race.moment;
}

static void create_beside_another_program(void)
{
    size_t kept = 0;
    for (size_t moment = 0, more = true; more; moment++) {
        DESCRIBE("a file is put there before call %zu of a create", moment);
        start_race(PUT_FILE, moment);
        const mmb_status status = mmb_create(PATH, &params, &err);
        more = end_race();
        REQUIRE(status == (race.rival_won ? MMB_ERR_EXISTS : MMB_OK), "the status is %d", status);

        const struct image image = image_of_path(PATH);
        if (race.rival_won)
            REQUIRE(image.size == sizeof precious, "the other file was replaced");
        else
            verified_state(PATH);
        kept += race.rival_won;
        free(image.bytes);
        unlink(PATH);
    }
    REQUIRE(kept > 0, "the rival never came in time");
}

/* It would be replaced under the rival, who would then replace the set without having locked it. */
static size_t create_beside_a_build(void)
{
    size_t placeholders = 0;
    for (size_t moment = 0, more = true; more; moment++) {
        DESCRIBE("a build begins before call %zu of a create", moment);
        start_race(BEGIN_BUILD, moment);
        MUST(mmb_create(PATH, &params, &err));
        more = end_race();
        const bool met_placeholder = race.found.st_ino != 0 && race.found.st_size == 0;
        REQUIRE(!met_placeholder || !race.rival_won, "the rival took a placeholder for a file");
        placeholders += met_placeholder;
        ask_rival(CANCEL_BUILD);
        unlink(PATH);
    }
    return placeholders;
}

static void rebuild_beside_a_build(void)
{
    size_t wins[2] = {0};
    for (size_t moment = 0, more = true; more; moment++) {
        DESCRIBE("a build begins before call %zu of a rebuild", moment);
        struct stat old;
        MUST(mmb_create(PATH, &params, &err));
        REQUIRE(stat(PATH, &old) == 0, "no file");

        mmb_builder *builder;
        start_race(BEGIN_BUILD, moment);
        mmb_status status = mmb_build_start(PATH, &params, &impatient, &builder, &err);
        if (status == MMB_OK)
            status = mmb_build_finish(builder, &err);
        more = end_race();
        const bool rival_has_old = race.rival_won && race.found.st_ino == old.st_ino;
        REQUIRE(status == (rival_has_old ? MMB_ERR_BUSY : MMB_OK), "the status is %d", status);
        wins[rival_has_old]++;
        ask_rival(CANCEL_BUILD);
        unlink(PATH);
    }
    REQUIRE(wins[false] > 0 && wins[true] > 0, "one side always won");
}

int main(int argc, char **argv)
{
    int sockets[2];
    DESCRIBE("starting");
    if (argc > 1)
        calls_act_as(argv[1]);
    params = small_params(MMB_BITMAP);
    REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, sockets) == 0, "no sockets");
    const pid_t child = fork();
    REQUIRE(child >= 0, "cannot fork");
    close(sockets[child == 0]);
    if (child == 0) {
        /* Or the two would draw the same names for their drafts. */
        seed_random(2);
        serve(sockets[0]);
        return 0;
    }
    rival = sockets[1];

    seed_random(1);
    create_beside_another_program();
    const size_t placeholders = create_beside_a_build();
    rebuild_beside_a_build();

    int status;
    close(rival);
    REQUIRE(waitpid(child, &status, 0) == child && status == 0, "the rival failed");
    printf("a placeholder was met at %zu moments\n", placeholders);
    return 0;
}
