/* Jobs by their CPUs: 0, 1, 2-4, 5-16 and so on. */
#pragma once

#include "base/names.h"

/* Numbers them all in rising order, in names that are still empty. */
void size_classes_name(struct names *names);
/* The number in those names. */
uint32_t size_class_of(int32_t cpus);
