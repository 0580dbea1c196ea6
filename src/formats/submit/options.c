#include "formats/submit/options.h"

#include "base/text.h"
#include "formats/submit/catalog.h"

#include <string.h>

struct submit_options *submit_options_new(void)
{
    struct submit_options *options = g_new0(struct submit_options, 1);
    options->texts = g_string_chunk_new(1024);
    options->hints = g_hash_table_new_full(g_str_hash, g_str_equal, NULL, g_free);
    options->settings = g_ptr_array_new();
    g_ptr_array_add(options->settings, NULL);
    return options;
}

void submit_options_free(struct submit_options *options)
{
    if (!options)
        return;
    g_string_chunk_free(options->texts);
    g_ptr_array_unref(options->settings);
    g_hash_table_unref(options->hints);
    g_free(options);
}

const char *submit_option(const struct submit_options *options, enum submit_option option)
{
    return options->given[option].value;
}

const char *const *submit_options_settings(const struct submit_options *options)
{
    return (const char *const *)options->settings->pdata;
}

int submit_options_late_line(const struct submit_options *options)
{
    return options->late_line;
}

/* Neighbours in enum submit_option that answer one question, so that a stronger source's answer
 * silences a weaker one's, however each put it. */
static const struct alternatives {
    enum submit_option first;
    enum submit_option last;
    bool later_wins; /* within one source */
} all_alternatives[] = {
    {OPTION_NICE, OPTION_PRIORITY, true},
    {OPTION_REQUEUE, OPTION_NO_REQUEUE, true},
    {OPTION_MEMORY, OPTION_MEMORY_TOTAL},
    {OPTION_GPUS, OPTION_GPUS_PER_TASK}, /* and --gres, if it names GPUs: see gres.c */
    {OPTION_HINT, OPTION_THREADS_PER_CORE},
};

static struct alternatives alternatives_of(enum submit_option option)
{
    for (size_t i = 0; i < G_N_ELEMENTS(all_alternatives); i++)
        if (option >= all_alternatives[i].first && option <= all_alternatives[i].last)
            return all_alternatives[i];
    return (struct alternatives){option, option};
}

void options_put(struct submit_options *options, enum submit_option option, const char *value,
                 struct origin origin)
{
    struct alternatives alternatives = alternatives_of(option);
    /* PBS allows `mem` beside `pmem`, which sbatch's options do not. */
    bool later_wins = alternatives.later_wins || origin_is_pbs(origin);
    for (enum submit_option i = alternatives.first; i <= alternatives.last; i++) {
        struct given *other = &options->given[i];
        if (other->value && other->origin.source > origin.source)
            return;
        if (later_wins || other->origin.source < origin.source)
            other->value = NULL;
    }
    char *kept = g_string_chunk_insert(options->texts, value);
    if (origin.place)
        origin.place = g_string_chunk_insert_const(options->texts, origin.place);
    options->given[option] = (struct given){kept, origin};
    if (option == OPTION_SET)
        g_ptr_array_insert(options->settings, (int)options->settings->len - 1, kept);
}

bool origin_blame(struct origin origin, GError **error)
{
    if (origin.place)
        g_prefix_error(error, "%s: ", origin.place);
    if (error && *error)
        (*error)->code = origin.place ? ERROR_FAILED : ERROR_USAGE;
    return false;
}

bool options_blame(const struct submit_options *options, enum submit_option option, GError **error)
{
    struct origin origin = options->given[option].origin;
    if (!origin_is_pbs(origin)) {
        g_prefix_error(error, "--%s: ", option_name(option));
        option_fault(option_name(option), CODE_BAD_VALUE, error);
    }
    return origin_blame(origin, error);
}

static void put_hint(struct submit_options *options, const char *name, const char *value,
                     enum source source)
{
    const struct given *other = g_hash_table_lookup(options->hints, name);
    struct given given = {g_string_chunk_insert(options->texts, value), {source}};
    if (!other || other->origin.source <= source)
        g_hash_table_insert(options->hints, (char *)name, g_memdup2(&given, sizeof given));
}

const char *options_value_named(const struct submit_options *options, const char *name)
{
    const struct option_entry *entry = option_by_name(name, NULL);
    const struct given *hint = g_hash_table_lookup(options->hints, name);
    if (entry && entry->treatment == HONOURED)
        return submit_option(options, entry->option);
    return hint ? hint->value : NULL;
}

char *submit_options_without_effect(const struct submit_options *options)
{
    GString *names = g_string_new("");
    for (const struct option_entry *entry = option_catalog(); entry->name; entry++) {
        const struct given *hint = g_hash_table_lookup(options->hints, entry->name);
        if (hint && g_strcmp0(entry->met, "*") != 0 && !text_list_has(entry->met, hint->value))
            g_string_append_printf(names, "%s--%s", names->len ? ", " : "", entry->name);
    }
    return g_string_free(names, names->len == 0);
}

struct word_reader {
    struct submit_options *options;
    char *const *next;
    struct origin origin;
};

static bool refuse_option(const struct option_entry *entry, const char *why, GError **error)
{
    (void)usage_failure(error, "--%s %s", entry->name, why);
    return option_fault(entry->name, CODE_BAD_OPTION, error);
}

/* `attached` is the value that was part of the option's own word, or NULL. */
static bool take_option(struct word_reader *reader, const struct option_entry *entry,
                        const char *attached, GError **error)
{
    const char *value = attached;
    if (entry->treatment == REFUSED)
        return refuse_option(entry, "is not supported; leave it out", error);
    if (attached && !entry->value)
        return refuse_option(entry, "takes no value", error);
    if (!attached && entry->value && *entry->value != '[') {
        if (!*reader->next)
            return refuse_option(entry, "needs a value", error);
        value = *reader->next++;
    }
    if (entry->treatment == HINT) {
        put_hint(reader->options, entry->name, value ? value : "", reader->origin.source);
        return true;
    }
    if (entry->option >= OPTION_WRAP && reader->origin.source != FROM_COMMAND_LINE)
        return refuse_option(entry, "belongs on the command line", error);
    options_put(reader->options, entry->option, value ? value : "", reader->origin);
    return true;
}

static bool read_long(struct word_reader *reader, const char *word, GError **error)
{
    const char *equals = strchr(word, '=');
    g_autofree char *name = g_strndup(word, strcspn(word, "="));
    const struct option_entry *entry = option_by_name(name, error);
    return entry && take_option(reader, entry, equals ? equals + 1 : NULL, error);
}

static bool read_letters(struct word_reader *reader, const char *letters, GError **error)
{
    for (; *letters; letters++) {
        const struct option_entry *entry = option_by_letter(*letters, error);
        if (entry && entry->value)
            return take_option(reader, entry, letters[1] ? letters + 1 : NULL, error);
        if (!entry || !take_option(reader, entry, NULL, error))
            return false;
    }
    return true;
}

static bool is_option(const char *word)
{
    return word && word[0] == '-' && word[1] && strcmp(word, "--") != 0;
}

bool options_read_words(struct submit_options *options, char *const *words, struct origin origin,
                        int *used, GError **error)
{
    struct word_reader reader = {options, words, origin};
    while (is_option(*reader.next)) {
        const char *word = *reader.next++;
        if (!(word[1] == '-' ? read_long(&reader, word + 2, error)
                             : read_letters(&reader, word + 1, error)))
            return false;
    }
    *used = (int)(reader.next - words);
    return true;
}

bool submit_options_read_words(struct submit_options *options, char *const *words, int *used,
                               GError **error)
{
    return options_read_words(options, words, (struct origin){FROM_COMMAND_LINE}, used, error);
}
