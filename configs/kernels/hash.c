/* A multiply-and-rotate hash in four independent lanes. */
#include <stdint.h>

enum { LANES = 4 };

void hash(uint64_t state[restrict LANES], const uint64_t words[][LANES], uint64_t first_prime,
          uint64_t second_prime, long n)
{
#pragma clang loop unroll(disable)
    for (long i = 0; i < n; i++)
        for (int lane = 0; lane < LANES; lane++) {
            uint64_t mixed = state[lane] + words[i][lane] * first_prime;
            state[lane] = (mixed << 31 | mixed >> 33) * second_prime;
        }
}
