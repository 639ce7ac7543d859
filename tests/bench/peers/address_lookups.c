/* Asks an exact set and a MaxMind database about the addresses on standard input, one a line.
 * Either both get text, or both get IPv4 addresses that have been parsed. The peer only finds a
 * record, and does not decode it. */
#include "lookups.h"

#include <arpa/inet.h>
#include <maxminddb.h>

static MMDB_s database;

static bool database_has(const void *address)
{
    int status;
    const bool found = MMDB_lookup_sockaddr(&database, address, &status).found_entry;
    if (status != MMDB_SUCCESS)
        errx(2, "%s", MMDB_strerror(status));
    return found;
}

static void ask_about_values(const struct lookups *lookups, mmb_answer *answers)
{
    const struct lookups own = *lookups;
    struct sockaddr_in address = {.sin_family = AF_INET};
    for (size_t i = 0; i < own.count; i++) {
        address.sin_addr.s_addr = htonl((uint32_t)own.values[i]);
        answers[i] = database_has(&address);
    }
}

/* MMDB_lookup_string would be slower, since it parses with getaddrinfo. */
static void ask_about_text(const struct lookups *lookups, mmb_answer *answers)
{
    const struct lookups own = *lookups;
    struct sockaddr_in ipv4 = {.sin_family = AF_INET};
    struct sockaddr_in6 ipv6 = {.sin6_family = AF_INET6};
    for (size_t i = 0; i < own.count; i++) {
        const char *text = own.keys[i].data;
        const bool is_ipv6 = memchr(text, ':', own.keys[i].size);
        if (is_ipv6 ? inet_pton(AF_INET6, text, &ipv6.sin6_addr) != 1
                    : inet_pton(AF_INET, text, &ipv4.sin_addr) != 1)
            errx(2, "%s is not an address", text);
        answers[i] = is_ipv6 ? database_has(&ipv6) : database_has(&ipv4);
    }
}

/* Each key is followed by a NUL, for inet_pton. */
static void read_keys(mmb_key *keys, size_t count, char *text)
{
    for (size_t i = 0; i < count; i++) {
        if (!fgets(text, INET6_ADDRSTRLEN + 1, stdin))
            errx(2, "too few queries");
        keys[i] = (mmb_key){text, strcspn(text, "\n")};
        text += keys[i].size;
        *text++ = '\0';
    }
}

int main(int argc, char **argv)
{
    if (argc != 6 || (strcmp(argv[1], "text") != 0 && strcmp(argv[1], "parsed") != 0))
        errx(2, "usage: bench_address_lookups text|parsed SET MMDB QUERIES ROUNDS");
    const bool is_text = strcmp(argv[1], "text") == 0;
    const int status = MMDB_open(argv[3], MMDB_MODE_MMAP, &database);
    if (status != MMDB_SUCCESS)
        errx(2, "%s: %s", argv[3], MMDB_strerror(status));

    const size_t count = parse_number(argv[4]);
    char *text = allocate(count * (INET6_ADDRSTRLEN + 1));
    mmb_key *keys = allocate(count * sizeof *keys);
    int64_t *values = allocate(count * sizeof *values);
    read_keys(keys, count, text);
    mmb_error error;
    for (size_t i = 0; i < count && !is_text; i++)
        check(mmb_parse_value(MMB_KEYS_IP, keys[i], &values[i], &error), &error);

    const struct lookups lookups = {open_set(argv[2], MMB_OPEN_BULK), is_text ? keys : NULL, values,
                                    count};
    race(&lookups, "libmaxminddb", is_text ? ask_about_text : ask_about_values,
         parse_number(argv[5]));
    close_set(lookups.set);
    MMDB_close(&database);
    free(values);
    free(keys);
    free(text);
    return 0;
}
