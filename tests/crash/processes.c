#include "processes.h"

#include "support.h"

#include <fcntl.h>
#include <sched.h>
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

void init_shared_barrier(pthread_barrier_t *barrier, unsigned count)
{
    pthread_barrierattr_t attributes;
    pthread_barrierattr_init(&attributes);
    pthread_barrierattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
    EXPECT(pthread_barrier_init(barrier, &attributes, count) == 0, "cannot make a barrier");
}

static int own_namespace = -1;

void isolate_children(void)
{
    own_namespace = open("/proc/self/ns/pid", O_RDONLY | O_CLOEXEC);
    EXPECT(own_namespace >= 0 && getpid() == 1, "this is not process 1 of a PID namespace");
}

/* The kernel kills these children when their parent's namespace loses its process 1. */
static pid_t fork_isolated(void)
{
    EXPECT(unshare(CLONE_NEWPID) == 0, "cannot make a PID namespace");
    const pid_t child = fork();
    if (child == 0)
        EXPECT(getpid() == 1, "a child is not in a namespace of its own");
    else
        EXPECT(setns(own_namespace, CLONE_NEWPID) == 0, "cannot leave a PID namespace");
    return child;
}

static pid_t fork_dependent(void)
{
    const pid_t parent = getpid();
    const pid_t child = fork();
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL) != 0 || getppid() != parent))
        _exit(1);
    return child;
}

pid_t spawn(role *play, unsigned number)
{
    const pid_t child = own_namespace >= 0 ? fork_isolated() : fork_dependent();
    EXPECT(child >= 0, "cannot fork");
    if (child > 0)
        return child;
    play(number);
    _exit(0);
}

void spawn_many(role *play, unsigned count)
{
    for (unsigned number = 0; number < count; number++)
        spawn(play, number);
}

bool wait_for_stop(pid_t child)
{
    siginfo_t info;
    EXPECT(waitid(P_PID, (id_t)child, &info, WSTOPPED | WEXITED | WNOWAIT) == 0,
           "there is no child to wait for");
    return info.si_code == CLD_STOPPED;
}

void resume(pid_t child)
{
    EXPECT(kill(child, SIGCONT) == 0, "a child cannot go on");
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

void expect_none_failed(void)
{
    for (int status; waitpid(-1, &status, WNOHANG) > 0;)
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
