#include "input/source.h"

#include "input/unpack.h"
#include "process/stop.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <string.h>
#include <unistd.h>

/* The most that Linux grants an ordinary user by default. */
#define PIPE_SIZE (1 << 20)

bool is_standard_input(const char *path)
{
    return strcmp(path, "-") == 0;
}

const char *source_name(const char *path)
{
    return is_standard_input(path) ? "standard input" : path;
}

const char *source_path(const char *path)
{
    return is_standard_input(path) ? "/proc/self/fd/0" : path;
}

bool source_stat(const char *path, struct stat *status)
{
    bool found = is_standard_input(path) ? fstat(STDIN_FILENO, status) == 0
                                         : stat(path, status) == 0 && eaccess(path, R_OK) == 0;
    if (found && S_ISDIR(status->st_mode)) {
        errno = EISDIR;
        return false;
    }
    return found;
}

/* Without O_NONBLOCK, opening a named pipe would wait where nothing can cancel it. */
static int open_input(const char *path)
{
    return is_standard_input(path) ? STDIN_FILENO : open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
}

static void close_input(int fd)
{
    if (fd > STDIN_FILENO)
        close(fd);
}

/* Any failure is left for the reading to report. */
enum compression source_peek(const char *path)
{
    char front[SNIFF_SIZE];
    int fd = open_input(path);
    ssize_t got = fd < 0 ? -1 : pread(fd, front, sizeof front, lseek(fd, 0, SEEK_CUR));

    close_input(fd);
    return got > 0 ? sniff_compression(front, (size_t)got) : COMPRESSION_NONE;
}

static bool wait_for_bytes(const struct source *source)
{
    struct pollfd watched[] = {
        {source->fd, POLLIN, 0},
        {source->cancel_fd, POLLIN, 0},
        {stop_descriptor(), POLLIN, 0},
    };
    if (source->may_pause && poll(watched, sizeof watched / sizeof *watched, -1) < 0)
        return false;
    if (watched[1].revents || stop_signal()) {
        errno = ECANCELED;
        return false;
    }
    return true;
}

static ssize_t read_some(void *context, char *buffer, size_t size)
{
    struct source *source = context;
    ssize_t got;

    do {
        got = wait_for_bytes(source) ? read(source->fd, buffer, size) : -1;
    } while (got < 0 && (errno == EINTR || errno == EAGAIN));

    if (got < 0)
        source->failure = strerror(errno);
    else
        source->consumed += (uint64_t)got;
    return got;
}

static bool start(struct source *source, enum source_mode mode, uint64_t memory)
{
    struct stat status;

    if (source->fd < 0 || fstat(source->fd, &status) != 0) {
        source->failure = strerror(errno);
        return false;
    }
    source->may_pause = !S_ISREG(status.st_mode);

    /* Both are only for speed, so either may fail. */
    if (S_ISFIFO(status.st_mode))
        (void)fcntl(source->fd, F_SETPIPE_SZ, PIPE_SIZE);
    else
        (void)posix_fadvise(source->fd, 0, 0, POSIX_FADV_SEQUENTIAL);
    if (mode == SOURCE_RAW)
        return true;

    struct lookahead *raw = &source->raw;
    while (!raw->ended && may_start_compression(raw->next, raw->size))
        if (!lookahead_extend(raw))
            return false;

    enum compression compression = sniff_compression(raw->next, raw->size);
    if (compression == COMPRESSION_NONE)
        return true;
    source->unpacker = unpacker_new(compression, raw, memory);
    if (!source->unpacker)
        source->failure = strerror(ENOMEM);
    return source->unpacker;
}

bool source_open(struct source *source, const char *path, enum source_mode mode, uint64_t memory,
                 int cancel_fd)
{
    source->fd = open_input(path);
    source->cancel_fd = cancel_fd;
    source->consumed = 0;
    source->failure = NULL;
    source->unpacker = NULL;
    lookahead_start(&source->raw, read_some, source);

    if (start(source, mode, memory))
        return true;
    source_close(source);
    return false;
}

ssize_t source_read(struct source *source, char *buffer, size_t size)
{
    /* A few bytes may decompress to very many, with no read of the file between. */
    if (stop_signal()) {
        source->failure = strerror(ECANCELED);
        return -1;
    }
    return source->unpacker ? unpacker_read(source->unpacker, buffer, size, &source->failure)
                            : lookahead_read(&source->raw, buffer, size);
}

void source_close(struct source *source)
{
    unpacker_free(source->unpacker);
    source->unpacker = NULL;
    close_input(source->fd);
    source->fd = -1;
}
