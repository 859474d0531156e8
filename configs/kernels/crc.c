/* Table-driven CRC-32: each byte's table load waits for the one before. */
#include <stdint.h>

uint32_t crc(uint32_t sum, const uint8_t *bytes, const uint32_t table[256], long n)
{
#pragma clang loop unroll(disable)
    for (long i = 0; i < n; i++)
        sum = table[(sum ^ bytes[i]) & 0xff] ^ sum >> 8;
    return sum;
}
