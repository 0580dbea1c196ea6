#include "formats/jobs/values.h"

#include "base/size.h"
#include "base/text.h"
#include "model/record.h"

#include <math.h>
#include <string.h>

#define SAFE_DIGITS 15

/* Returns where the digits end; NULL if there are none, or too many. */
static inline const char *after_digits(const char *text, int64_t *number)
{
    size_t length = 0;
    uint64_t sum = 0; /* not *number, which could alias the text and so be stored at every digit */
    for (unsigned digit; (digit = (unsigned char)text[length] - (unsigned)'0') <= 9; length++)
        sum = sum * 10 + digit;
    bool is_safe = length && length <= SAFE_DIGITS;
    *number = is_safe ? (int64_t)sum : 0;
    return is_safe ? text + length : NULL;
}

bool value_is_digits(const char *text, int64_t *number)
{
    const char *rest = after_digits(text, number);
    return rest && !*rest;
}

/* The length of a mark that may part thousands. */
static size_t mark_length(const char *text)
{
    if (*text == ',' || *text == '.' || *text == ' ' || *text == '\'')
        return 1;
    if (g_str_has_prefix(text, "\u00a0"))
        return 2;
    return g_str_has_prefix(text, "\u202f") || g_str_has_prefix(text, "\u2019") ? 3 : 0;
}

/* Where groups of three digits end, if they follow the first digits; else where those end. */
static const char *after_groups(const char *text, const char *end, int *groups)
{
    size_t length = end - text <= 3 && *text != '0' ? mark_length(end) : 0;
    const char *mark = end;
    for (*groups = 0;
         length && strncmp(end, mark, length) == 0 && strspn(end + length, "0123456789") == 3;
         ++*groups)
        end += length + 3;
    return end;
}

bool value_has_exponent(const char *text)
{
    const char *rest = text;
    while (g_ascii_isdigit(*rest) || *rest == '.')
        rest++;
    double number = 0;
    return (*rest == 'e' || *rest == 'E') && text_to_number(text, &number, NULL) && number < 1e15;
}

bool value_make_plain(const char **text, enum decimal_mark mark, struct plain_number *plain,
                      GError **error)
{
    int64_t ignored = 0;
    const char *first_end = after_digits(*text, &ignored);
    if (!first_end || !*first_end || *first_end == ':' || *first_end == '-' ||
        strlen(*text) >= sizeof plain->text)
        return true;
    if (value_has_exponent(*text)) {
        *text =
            g_ascii_formatd(plain->text, sizeof plain->text, "%.15g", g_ascii_strtod(*text, NULL));
        return true;
    }
    int groups = 0;
    const char *end = after_groups(*text, first_end, &groups);
    if (groups == 1 && (*first_end == '.' || *first_end == ',') && *end != '.' && *end != ',') {
        bool point_is_decimal = mark == MARK_POINT || mark == MARK_LIKELY_POINT;
        if ((*first_end == '.') == point_is_decimal)
            end = first_end;
        else if (mark != MARK_POINT && mark != MARK_COMMA)
            return failure(error, "`%s` is ambiguous; give --decimal-mark point or comma", *text);
    }
    char *out = plain->text;
    for (const char *c = *text; c < end; c++)
        if (g_ascii_isdigit(*c))
            *out++ = *c;
    g_strlcpy(out, end, sizeof plain->text - (size_t)(out - plain->text));
    if (*out == ',')
        *out = '.';
    *text = plain->text;
    return true;
}

bool value_count(const char *text, int32_t *count, GError **error)
{
    int64_t number = 0;
    const char *rest = after_digits(text, &number);
    if (rest && *rest == '.' && !rest[1 + strspn(rest + 1, "0")])
        rest = "";
    if (rest && *rest) {
        char *unit = NULL;
        double thousands = g_ascii_strtod(text, &unit);
        if (strcmp(unit, "K") == 0 && thousands < INT32_MAX) {
            number = llround(thousands * 1024);
            rest = "";
        }
    }
    if (!rest || *rest || number > INT32_MAX)
        return failure(error, "`%s` is not a whole number from 0 to %d", text, INT32_MAX);
    *count = (int32_t)number;
    return true;
}

/* [D-]H:M:S */
static bool read_clock_form(const char *text, int64_t *duration_s)
{
    int64_t days = 0;
    int64_t fields[3] = {0};
    const char *rest = after_digits(text, &days);
    if (rest && *rest == '-')
        text = rest + 1;
    else if (rest && g_str_has_prefix(rest, " day"))
        text = rest + strcspn(rest, "0123456789");
    else
        days = 0;
    for (int i = 0; i < 3; i++) {
        text = after_digits(text, &fields[i]);
        if (!text || *text++ != (i < 2 ? ':' : '\0') || days > INT32_MAX)
            return false;
    }
    *duration_s = days * DAY_S + fields[0] * HOUR_S + fields[1] * MINUTE_S + fields[2];
    return true;
}

bool value_duration(const char *text, int64_t bare_unit_s, int64_t *duration_s, GError **error)
{
    bool plain = value_is_digits(text, duration_s);
    if (plain)
        *duration_s *= bare_unit_s;
    return ((plain || read_clock_form(text, duration_s)) && *duration_s <= DURATION_MAX_S) ||
           duration_parse(text, bare_unit_s, duration_s, error);
}

bool value_size(const char *text, int64_t *size_mib, GError **error)
{
    const char *unit = after_digits(text, size_mib);
    if (!unit || *size_mib > INT32_MAX / 2 ||
        (*unit && (unit[1] || (*unit != 'M' && *unit != 'G'))))
        return size_parse(text, size_mib, error);
    *size_mib *= *unit == 'G' ? MIB_PER_GIB : 1;
    return true;
}

bool value_is_one_of(const char *list, const char *text)
{
    char word[24];
    if (g_strlcpy(word, text, sizeof word) >= sizeof word)
        return false;
    for (char *c = word; *c; c++)
        *c = g_ascii_tolower(*c);
    return text_list_has(list, word);
}

bool value_is_absent(const char *text)
{
    return !g_ascii_isdigit(*text) &&
           value_is_one_of("none,unknown,n/a,na,nan,nat,null,-,invalid,partition_limit,partition+,"
                           "partition_+",
                           text);
}

bool value_state(const char *text, enum job_state *state, GError **error)
{
    static const char *const other_names[JOB_STATE_COUNT] = {
        [JOB_PENDING] = "pd,queued,held,waiting,requeue_hold,requeue_fed,resv_del_hold,rh,rf,rd,"
                        "expediting,requeue_h,resv_del_",
        [JOB_RUNNING] = "r,s,cg,suspended,completing,configuring,stopped,signaling,stage_out,cf,st,"
                        "si,so,power_up_node,update_db",
        [JOB_COMPLETED] = "cd,complete,pass,passed,done,success,succeeded,finished,ok",
        [JOB_FAILED] = "f,bf,dl,fail,error,boot_fail,deadline,special_exit,launch_failed,reconfig_"
                       "fail,se,special_e,launch_fa,exit",
        [JOB_TIMEOUT] = "to,timed_out",
        [JOB_CANCELLED] = "ca,canceled,killed,aborted,deleted,revoked,rv",
        [JOB_PREEMPTED] = "pr",
        [JOB_OUT_OF_MEMORY] = "oom,out_of_me,out_of_memo",
        [JOB_NODE_FAIL] = "nf",
        [JOB_REQUEUED] = "rq,rs,resizing",
    };
    *state = JOB_COMPLETED;
    if (strcmp(text, "COMPLETED") == 0)
        return true;
    /* Slurm writes `CANCELLED by 1234`, and a `+` where it cut a word short. */
    char word[24];
    g_strlcpy(word, text, MIN(sizeof word, strcspn(text, " +") + 1));
    if (job_state_parse(word, state))
        return true;
    size_t length = strlen(word);
    bool cut = length >= 4 && text[length] == '+';
    for (*state = 0; *state < JOB_STATE_COUNT; ++*state)
        if (value_is_one_of(other_names[*state], word) ||
            (cut && g_ascii_strncasecmp(word, job_state_name(*state), length) == 0))
            return true;
    *state = JOB_COMPLETED;
    return failure(error, "`%s` is not a state such as COMPLETED, FAILED or CANCELLED", text);
}

bool value_exit_code(const char *text, int32_t *exit_code, GError **error)
{
    int64_t code = 0;
    int64_t signal = 0;
    const char *rest = after_digits(text + (*text == '-'), &code);
    if (rest && (*rest == ':' || *rest == '.'))
        rest = after_digits(rest + 1, &signal);
    if (!rest || *rest || code > INT32_MAX || signal > UINT8_MAX)
        return failure(error, "`%s` is not an exit code such as 1 or 0:9", text);
    /* A negative one is the scheduler's own, for a job that gave none. */
    *exit_code = *text == '-' ? NOT_MEASURED : (int32_t)(signal ? EXIT_BY_SIGNAL + signal : code);
    return true;
}

/* Returns where the number ends; NULL if there is none. */
static const char *after_decimal(const char *text, double *number)
{
    int64_t digits = 0;
    const char *rest = after_digits(text, &digits);
    *number = (double)digits;
    if (!rest || *rest != '.')
        return rest;
    double weight = 1;
    for (rest++; g_ascii_isdigit(*rest); rest++) {
        if (weight < 1e6 && digits < INT64_MAX / 100) {
            digits = digits * 10 + (*rest - '0');
            weight *= 10;
        }
    }
    *number = (double)digits / weight;
    return rest;
}

bool value_cpu_time(const char *text, double *time_s, GError **error)
{
    int64_t days = 0;
    const char *rest = after_digits(text, &days);
    bool has_days = rest && *rest == '-';
    double sum_s = 0;
    rest = after_decimal(has_days ? rest + 1 : text, &sum_s);
    for (int i = 0; i < 2 && rest && *rest == ':'; i++) {
        double part = 0;
        rest = after_decimal(rest + 1, &part);
        sum_s = sum_s * MINUTE_S + part;
    }
    sum_s += has_days ? (double)days * DAY_S : 0;
    if (!rest || *rest || sum_s > (double)MEASURE_MAX)
        return failure(error, "`%s` is not a time such as 01:02:03", text);
    *time_s = sum_s;
    return true;
}

bool value_scaled(const char *text, double base, double *number, GError **error)
{
    static const char prefixes[] = "KMGTP";
    double scaled = 0;
    const char *rest = after_decimal(text, &scaled);
    const char *prefix = rest && *rest ? strchr(prefixes, g_ascii_toupper(*rest)) : NULL;
    for (const char *step = prefixes; prefix && step <= prefix; step++)
        scaled *= base;
    rest = prefix ? rest + 1 : rest;
    if (!rest || rest[g_ascii_toupper(*rest) == 'B'])
        return failure(error, "`%s` is not an amount such as 512 or 1.5G", text);
    *number = scaled;
    return true;
}

double value_energy_j(const char *text)
{
    double energy_j = 0;
    return value_scaled(text, 1000, &energy_j, NULL) && energy_j <= (double)MEASURE_MAX
               ? energy_j
               : NOT_MEASURED;
}
