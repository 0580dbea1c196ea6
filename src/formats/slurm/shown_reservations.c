/* The output of `scontrol show reservation`, with or without `-o`. */
#include "formats/slurm/records.h"

#include <string.h>

bool slurm_parse_reservation_words(struct slurm_site *site, char **words,
                                   const struct slurm_place *place, GError **error)
{
    GPtrArray *all = site->reservations;
    for (char **word = words; *word; word++) {
        if (!**word)
            continue;
        g_autofree char *key = g_strndup(*word, strcspn(*word, "="));
        const char *value = strchr(*word, '=') ? *word + strlen(key) + 1 : NULL;
        bool begins = slurm_list_has("ReservationName", key);
        if (!value || (!begins && all->len == 0))
            return slurm_failure(
                place, error,
                "expected the output of `scontrol show reservation`, and found `%.40s`", *word);
        if (slurm_list_has("Comment", key)) /* it is the last, and may have blanks */
            return true;
        struct slurm_entry *entry = begins
                                        ? slurm_entry_new(site, "reservation", value, place, error)
                                        : all->pdata[all->len - 1];
        if (!entry || (!begins && !slurm_record_set(site, entry, key, value, place, error)))
            return false;
        if (begins)
            g_ptr_array_add(all, entry);
    }
    return true;
}

bool slurm_parse_reservations(struct slurm_site *site, const char *text, const char *file,
                              GError **error)
{
    g_autofree char *copy = g_strdup(text);
    struct slurm_place place = {slurm_site_keep(site, file), 0};
    for (char *cursor = copy, *line; (line = slurm_next_line(&cursor, &place));) {
        if (*g_strstrip(line) == '#' || g_str_has_prefix(line, "No reservations"))
            continue;
        g_auto(GStrv) words = g_strsplit_set(line, " \t", -1);
        if (!slurm_parse_reservation_words(site, words, &place, error))
            return false;
    }
    return true;
}
