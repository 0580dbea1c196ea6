/* What a program may know of a failure. Its message is for people, and nothing matches on that. */
#pragma once

#include "base/error.h"
#include "model/reason.h"

/* A comment names the subject, where the code has one. docs/operators.md lists those that the
 * socket sends, whose names must not change. */
enum error_code {
    CODE_FAILED,
    CODE_USAGE,
    CODE_BAD_REQUEST,
    CODE_WRONG_PROTOCOL,
    CODE_UNKNOWN_REQUEST, /* the request's name */
    CODE_TOO_LARGE,
    CODE_DENIED,       /* a request, a job, an account, a product or an option */
    CODE_NO_SUCH_JOB,  /* the id, as it was written */
    CODE_NO_SUCH_NODE, /* its name */
    CODE_REFUSED,      /* with a reason; the partition or node that does not exist */
    CODE_EXTERNAL,     /* the other scheduler's command that does it */
    CODE_NOT_STORED,

    /* These never cross the socket. */
    CODE_NO_SCHEDULER,
    CODE_SCHEDULER_GONE, /* it took the request, and did not answer */
    CODE_UNREACHABLE,    /* another scheduler does not answer, for now */
    CODE_TRY_AGAIN,      /* it refuses an order that rests on what is no longer so */
    CODE_UNKNOWN_OPTION, /* the option, with its dashes, as for the next three */
    CODE_BAD_OPTION,     /* it cannot be given so, or here */
    CODE_BAD_VALUE,
    CODE_OPTION_CONFLICT,
    CODE_UNREADABLE_SCRIPT, /* its path */
    CODE_EMPTY_SCRIPT,
    CODE_NO_INTERPRETER,
    CODE_DOS_LINE_BREAKS,

    CODE_COUNT,
};

struct error_facts {
    enum error_code code;
    const char *subject; /* what it is about, or NULL */
    enum reason reason;  /* of a refusal */
};

/* Gives *error (which may be NULL) its facts, unless it has some: the first to know of a failure
 * knows best. They last through g_prefix_error, g_propagate_error and g_error_copy. */
void error_add_facts(GError **error, struct error_facts facts);
/* As failure() and usage_failure(), with a code and a subject. */
#define failure_as(error, code, subject, ...)                                                      \
    ((void)failure(error, __VA_ARGS__),                                                            \
     error_add_facts(error, (struct error_facts){code, subject}), false)
#define usage_failure_as(error, code, subject, ...)                                                \
    ((void)usage_failure(error, __VA_ARGS__),                                                      \
     error_add_facts(error, (struct error_facts){code, subject}), false)

/* An error with no facts has CODE_FAILED or CODE_USAGE. The subject is borrowed from the error. */
struct error_facts error_facts(const GError *error);
/* False for NULL. */
bool error_is(const GError *error, enum error_code code);
enum exit_status error_exit_status(const GError *error);

const char *error_code_name(enum error_code code);
/* CODE_FAILED for NULL, and for any other word. */
enum error_code error_code_named(const char *name);
