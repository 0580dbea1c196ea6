/* Numbers, durations, sizes and states as job files spell them. Plain spellings, which nearly all
 * cells have, are read by hand for speed. */
#pragma once

#include "model/record.h"

/* A shell adds this to the number of the signal that ended a process. */
#define EXIT_BY_SIGNAL 128

/* How a file writes decimals. */
enum decimal_mark {
    MARK_POINT,
    MARK_COMMA,
    MARK_LIKELY_POINT, /* so `1,234` is ambiguous */
    MARK_LIKELY_COMMA, /* so `1.234` is ambiguous */
};

struct plain_number {
    char text[48];
};

/* The whole of `text` is at most 15 digits. */
bool value_is_digits(const char *text, int64_t *number);
/* `1.5E+03` */
bool value_has_exponent(const char *text);
/* Points *text at a copy in `plain` with a decimal point and no exponent or marks of thousands, if
 * it begins with a number that needs it. Fails if that could be done in two ways. */
bool value_make_plain(const char **text, enum decimal_mark mark, struct plain_number *plain,
                      GError **error);

/* Also `4.0`, as data frames write it, and Slurm's `2K`. */
bool value_count(const char *text, int32_t *count, GError **error);
/* As duration_parse, and `1 days 02:00:00` as data frames write it. */
bool value_duration(const char *text, int64_t bare_unit_s, int64_t *duration_s, GError **error);
/* Slurm's `[[D-]H:]M:S[.FFF]`, or plain seconds. */
bool value_cpu_time(const char *text, double *time_s, GError **error);
/* A number, perhaps with K, M, G, T or P for powers of `base`, and then perhaps B. */
bool value_scaled(const char *text, double base, double *number, GError **error);
/* As size_parse. */
bool value_size(const char *text, int64_t *size_mib, GError **error);
/* Slurm's names and codes, `CANCELLED by 1234`, `OUT_OF_ME+`, and other sites' words. */
bool value_state(const char *text, enum job_state *state, GError **error);
/* `3`, or Slurm's `CODE:SIGNAL`, as a shell would give it. */
bool value_exit_code(const char *text, int32_t *exit_code, GError **error);
/* `None`, `Unknown`, `N/A` and the like. */
bool value_is_absent(const char *text);
/* Whether a list `a,b,c` in lower case has this text in any case. */
bool value_is_one_of(const char *list, const char *text);
/* NOT_MEASURED for what is no amount, or the number near 2^64 that stands for none. */
double value_energy_j(const char *text);
