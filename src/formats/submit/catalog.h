/* Every option that sbatch has, and what becomes of it here. */
#pragma once

#include "formats/submit_options.h"
#include "model/error_code.h"

enum treatment {
    HONOURED,
    HINT, /* the job runs correctly without it, so where it has no effect the user is only told */
    REFUSED,
};

struct option_entry {
    const char *name;
    char letter;
    enum submit_option option;
    /* The value's name. NULL: it takes none. In brackets: it may be left out, so it needs `=`. */
    const char *value;
    const char *help; /* NULL for an alias */
    enum treatment treatment;
    const char *met; /* of a hint: the values with which it holds, `*` for any, or NULL */
};

/* Every entry, and then a zeroed one. */
const struct option_entry *option_catalog(void);
/* By its whole name or an abbreviation that fits nothing else. */
const struct option_entry *option_by_name(const char *name, GError **error);
const struct option_entry *option_by_letter(char letter, GError **error);
/* Of an honoured option; NULL if no command line can give it. */
const char *option_name(enum submit_option option);
/* Appends its line of --help. */
void option_describe(GString *out, const struct option_entry *entry);
/* Gives *error this code, with `--NAME` as its subject. Returns false. */
bool option_fault(const char *name, enum error_code code, GError **error);
