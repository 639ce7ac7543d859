#include "processes.h"

#include "support.h"

#include <signal.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

void *shared_memory(size_t size)
{
    void *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    EXPECT(memory != MAP_FAILED, "cannot map shared memory");
    return memory;
}

pid_t spawn(role *play, unsigned number)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    EXPECT(child >= 0, "cannot fork");
    if (child > 0)
        return child;
    if (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent)
        _exit(1);
    play(number);
    _exit(0);
}

void spawn_many(role *play, unsigned count)
{
    for (unsigned number = 0; number < count; number++)
        spawn(play, number);
}

static void expect_success(int status)
{
    EXPECT(!WIFSIGNALED(status), "a child died of signal %d", WTERMSIG(status));
    EXPECT(WEXITSTATUS(status) == 0, "a child failed");
}

void wait_for_all(void)
{
    for (int status; wait(&status) > 0;)
        expect_success(status);
}

void expect_all_running(void)
{
    int status;
    if (waitpid(-1, &status, WNOHANG) > 0) {
        expect_success(status);
        fail("a child left early");
    }
}

bool wait_for_victim(pid_t victim)
{
    int status;
    const pid_t ended = wait(&status);
    EXPECT(ended > 0, "there is no child to wait for");
    if (ended == victim && WIFSIGNALED(status) && WTERMSIG(status) == SIGKILL)
        return true;
    expect_success(status);
    EXPECT(ended == victim, "a child left early");
    return false;
}
