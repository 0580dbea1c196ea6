#pragma once

#include <stdint.h>

/* Spreads a number's bits over the whole word. Not for secrets. */
static inline uint64_t hash_mix(uint64_t number)
{
    number *= UINT64_C(0x9e3779b97f4a7c15);
    return number ^ (number >> 32);
}
