/* Writes a web server's log, of about 200 bytes a line, whose clients' counts are known.
 *
 * Clients have ranks from 1 to 2^20 - 1, and those from 2^k to 2^(k+1) - 1 make octave k. A round
 * is one line from each octave, whose clients take turns. That is Zipf's law, in steps. */
#include "generate.h"

enum {
    OCTAVES = 20,
    ROUNDS_A_WRITE = 16,
    REQUESTS = 256,
    LONGEST_LINE = 256
};

/* All that follows the address. Formatting it for each line would be too slow. */
struct request {
    char text[LONGEST_LINE - sizeof "255.255.255.255"];
    size_t length;
};

static void make_request(struct request *request, uint64_t bits)
{
    static const char *const agents[] = {
        "Mozilla/5.0 (X11; Linux x86_64; rv:128.0) Gecko/20100101 Firefox/128.0",
        "Mozilla/5.0 (Windows NT 10.0; Win64; x64) AppleWebKit/537.36 Chrome/126.0 Safari/537.36"};
    unsigned low = (unsigned)bits;
    unsigned high = (unsigned)(bits >> 32);
    request->length = (size_t)snprintf(
        request->text, sizeof request->text,
        " - - [14/Mar/2024:09:%02u:%02u +0000] \"GET /item/%u HTTP/1.1\" 200 %u "
        "\"https://www.site%u.example/\" \"%s\"\n",
        low % 60, high % 60, low % 1000000, high % 50000, low % 1000, agents[bits >> 63]);
}

/* The first number has three digits and grows with the rank, so the commonest clients come in the
 * same order as text and by value. The other three differ for each rank. */
static char *write_address(char *out, uint64_t rank, uint64_t seed)
{
    uint64_t rest = (rank + seed) * 0x3779b1;
    out = write_number(out, 100 + rank % 100, 10);
    for (int shift = 16; shift >= 0; shift -= 8) {
        *out++ = '.';
        out = write_number(out, rest >> shift & 0xff, 10);
    }
    return out;
}

static char *write_round(char *out, const struct request *requests, uint64_t round, uint64_t seed)
{
    uint64_t first_octave = scatter64(round, seed) % OCTAVES;
    for (uint64_t i = 0; i < OCTAVES; i++) {
        uint64_t clients = UINT64_C(1) << (first_octave + i) % OCTAVES;
        const struct request *request = &requests[scatter64(round * OCTAVES + i, seed) % REQUESTS];
        out = write_address(out, clients + (round & (clients - 1)), seed);
        /* A copy of fixed size is faster, and the next line overwrites the excess. */
        memcpy(out, request->text, sizeof request->text);
        out += request->length;
    }
    return out;
}

int main(int argc, char **argv)
{
    static struct request requests[REQUESTS];
    static char buffer[ROUNDS_A_WRITE * OCTAVES * LONGEST_LINE];
    if (argc != 3)
        errx(2, "usage: bench_log SEED ROUNDS");
    uint64_t seed = parse_number(argv[1]);
    uint64_t rounds = parse_number(argv[2]);
    setvbuf(stdout, NULL, _IONBF, 0);

    for (uint64_t i = 0; i < REQUESTS; i++)
        make_request(&requests[i], scatter64(i, ~seed));
    for (uint64_t round = 0; round < rounds;) {
        char *out = buffer;
        for (int i = 0; i < ROUNDS_A_WRITE && round < rounds; i++)
            out = write_round(out, requests, round++, seed);
        write_out(buffer, out);
    }
    return 0;
}
