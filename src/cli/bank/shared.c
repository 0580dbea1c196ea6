#include "cli/bank/subcommands.h"

#include "base/text.h"

#include <string.h>

static bool takes_a_value(const char *argument)
{
    return g_str_has_prefix(argument, "--") && !strchr(argument, '=') &&
           !text_list_has("--,--json,--csv", argument);
}

/* The option parser would call `-5` an unknown option. */
static bool check_arguments(int argc, char **argv, GError **error)
{
    for (int i = 1; i < argc; i++) {
        const char *text = argv[i];
        if (!g_utf8_validate(text, -1, NULL))
            return usage_failure(error, "`%s` is not valid UTF-8", text);
        if (text[0] == '-' && (g_ascii_isdigit(text[1]) || text[1] == '.') &&
            !takes_a_value(argv[i - 1]))
            return failure(error,
                           "`%s` is negative; amounts are above zero, and `mete bank transfer` "
                           "takes units out of an account",
                           text);
    }
    return true;
}

json_t *bank_parse(const struct command *command, const GOptionEntry *entries,
                   const char *const *names, int required_count, int argc, char **argv,
                   GError **error)
{
    if (!check_arguments(argc, argv, error) ||
        !command_parse(command, entries, &argc, &argv, error))
        return NULL;
    g_autoptr(Json) arguments = json_object();
    int count = 0;
    bool fits = true;
    for (int i = 1; i < argc && fits; i++) {
        fits = names[count] != NULL;
        if (fits)
            bank_add_argument(arguments, names[count++], argv[i]);
    }
    if (fits && count >= required_count)
        return g_steal_pointer(&arguments);
    g_set_error(error, METE_ERROR, ERROR_USAGE, "usage: mete %s [OPTION...] %s", command->name,
                command->operands);
    return NULL;
}

void bank_add_argument(json_t *arguments, const char *name, const char *text)
{
    if (text)
        json_put_text(arguments, name, text);
}

struct units_text units_text_at(const json_t *object, const char *key)
{
    return units_format(json_integer_at(object, key));
}

void units_publish(json_t *object, const char *const *keys)
{
    json_t *exact = json_object();
    for (; *keys; keys++) {
        if (!json_is_integer(json_object_get(object, *keys)))
            continue;
        micro_units amount = json_integer_at(object, *keys);
        json_object_set_new(exact, *keys, json_string(units_format(amount).text));
        json_object_set_new(object, *keys,
                            amount % MICRO_PER_UNIT == 0 ? json_integer(amount / MICRO_PER_UNIT)
                                                         : json_real(units_to_number(amount)));
    }
    json_object_set_new(object, "exact", exact);
}
