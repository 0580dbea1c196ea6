/* Arithmetic on whole numbers. */
#pragma once

#include <stdint.h>

/* For an amount that is not negative. */
static inline int64_t divide_up(int64_t amount, int64_t parts)
{
    return (amount + parts - 1) / parts;
}
