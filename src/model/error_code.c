#include "model/error_code.h"

static const char *const names[CODE_COUNT] = {
    [CODE_FAILED] = "failed",
    [CODE_USAGE] = "usage",
    [CODE_BAD_REQUEST] = "bad_request",
    [CODE_WRONG_PROTOCOL] = "wrong_protocol",
    [CODE_UNKNOWN_REQUEST] = "unknown_request",
    [CODE_TOO_LARGE] = "too_large",
    [CODE_DENIED] = "denied",
    [CODE_NO_SUCH_JOB] = "no_such_job",
    [CODE_NO_SUCH_NODE] = "no_such_node",
    [CODE_REFUSED] = "refused",
    [CODE_EXTERNAL] = "external",
    [CODE_NOT_STORED] = "not_stored",
    [CODE_NO_SCHEDULER] = "no_scheduler",
    [CODE_SCHEDULER_GONE] = "scheduler_gone",
    [CODE_UNREACHABLE] = "unreachable",
    [CODE_TRY_AGAIN] = "try_again",
    [CODE_UNKNOWN_OPTION] = "unknown_option",
    [CODE_BAD_OPTION] = "bad_option",
    [CODE_BAD_VALUE] = "bad_value",
    [CODE_OPTION_CONFLICT] = "option_conflict",
    [CODE_UNREADABLE_SCRIPT] = "unreadable_script",
    [CODE_EMPTY_SCRIPT] = "empty_script",
    [CODE_NO_INTERPRETER] = "no_interpreter",
    [CODE_DOS_LINE_BREAKS] = "dos_line_breaks",
};

/* GLib keeps the facts beside each error of this domain, whose own code is the exit status. */
typedef struct error_facts CodedErrorPrivate;

static void coded_error_private_init(struct error_facts *facts)
{
    *facts = (struct error_facts){0};
}

static void coded_error_private_copy(const struct error_facts *facts, struct error_facts *copy)
{
    *copy = *facts;
    copy->subject = g_strdup(facts->subject);
}

static void coded_error_private_clear(struct error_facts *facts)
{
    g_free((char *)facts->subject);
}

GQuark coded_error_quark(void);
G_DEFINE_EXTENDED_ERROR(CodedError, coded_error)

void error_add_facts(GError **error, struct error_facts facts)
{
    if (!error || !*error || (*error)->domain == coded_error_quark())
        return;
    GError *coded =
        g_error_new_literal(coded_error_quark(), error_exit_status(*error), (*error)->message);
    coded_error_private_copy(&facts, coded_error_get_private(coded));
    g_error_free(*error);
    *error = coded;
}

struct error_facts error_facts(const GError *error)
{
    if (error->domain == coded_error_quark())
        return *coded_error_get_private(error);
    return (struct error_facts){error_exit_status(error) == ERROR_USAGE ? CODE_USAGE : CODE_FAILED};
}

bool error_is(const GError *error, enum error_code code)
{
    return error && error_facts(error).code == code;
}

enum exit_status error_exit_status(const GError *error)
{
    bool is_ours = error->domain == METE_ERROR || error->domain == coded_error_quark();
    return is_ours && error->code == ERROR_USAGE ? ERROR_USAGE : ERROR_FAILED;
}

const char *error_code_name(enum error_code code)
{
    return names[code];
}

enum error_code error_code_named(const char *name)
{
    for (enum error_code code = CODE_FAILED; code < CODE_COUNT; code++)
        if (g_strcmp0(names[code], name) == 0)
            return code;
    return CODE_FAILED;
}
