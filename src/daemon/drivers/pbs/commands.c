#include "daemon/drivers/pbs/commands.h"

#include "daemon/external/polls/tool.h"

#include <string.h>

static enum error_code code_of(const char *words)
{
    if (strstr(words, "cannot connect") || strstr(words, "Connection re"))
        return CODE_UNREACHABLE;
    return strstr(words, "Unknown Job Id") ? CODE_NO_SUCH_JOB : CODE_FAILED;
}

/* The commands read and print dates in their own zone. */
static const struct toolset tools = {
    "PBS",
    (const char *const[]){"TZ=", "LC_ALL=", NULL},
    (const char *const[]){"TZ=UTC0", "LC_ALL=C", NULL},
    code_of,
};

char *pbs_run(const char *const *arguments, GError **error)
{
    g_auto(ToolAnswer) answer = {0};
    return tool_run(&tools, arguments, NULL, NULL, TOOL_TIMEOUT_MS, &answer, error)
               ? g_steal_pointer(&answer.output)
               : NULL;
}

json_t *pbs_ask(const char *const *arguments, GError **error)
{
    g_autofree char *output = pbs_run(arguments, error);
    if (!output)
        return NULL;
    /* It has the users' environments byte for byte. */
    g_autofree char *text = g_utf8_make_valid(output, -1);
    json_error_t fault;
    json_t *answer = json_loads(text, JSON_DECODE_INT_AS_REAL, &fault);
    if (!answer)
        (void)failure(error, "%s printed no valid JSON, at its line %d", arguments[0], fault.line);
    return answer;
}

const char *pbs_text_at(json_t *object, const char *key)
{
    const json_t *value = json_object_get(object, key);
    if (json_is_number(value)) {
        char text[G_ASCII_DTOSTR_BUF_SIZE];
        json_put_text(object, key,
                      g_ascii_formatd(text, sizeof text, "%.15g", json_number_value(value)));
    } else if (value && !json_is_string(value)) {
        g_autofree char *text = json_dumps(value, JSON_ENCODE_ANY | JSON_COMPACT);
        json_put_text(object, key, text);
    }
    return json_string_value(json_object_get(object, key));
}

int64_t pbs_number_at(json_t *object, const char *key)
{
    const char *text = pbs_text_at(object, key);
    int64_t number = text ? g_ascii_strtoll(text, NULL, 10) : 0;
    return CLAMP(number, -INT32_MAX, INT32_MAX / 2);
}
