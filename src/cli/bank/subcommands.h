/* The subcommands of `mete bank`, and what they share. */
#pragma once

#include "cli/cells.h"
#include "cli/client.h"
#include "cli/command.h"
#include "cli/output.h"
#include "model/units.h"

/* Each is named `bank deposit` and so on. */
extern const struct command bank_deposit_command;
extern const struct command bank_purchase_command;
extern const struct command bank_transfer_command;
extern const struct command bank_refund_command;
extern const struct command bank_balance_command;
extern const struct command bank_statement_command;
extern const struct command bank_audit_command;

#define TEXT_OPTION(name, variable, help, placeholder)                                             \
    {                                                                                              \
        name, 0, 0, G_OPTION_ARG_FILENAME, variable, help, placeholder                             \
    }

/* Parses the command line, and returns its operands under `names` (which ends in NULL) as the
 * request's arguments. The first `required_count` must be there. NULL on error. */
json_t *bank_parse(const struct command *command, const GOptionEntry *entries,
                   const char *const *names, int required_count, int argc, char **argv,
                   GError **error);
/* Does nothing for NULL. */
void bank_add_argument(json_t *arguments, const char *name, const char *text);

/* A reply's field of millionths, as exact text. */
struct units_text units_text_at(const json_t *object, const char *key);
/* Turns these fields (NULL ends them) from millionths into service units. As a JSON number may
 * lose the last places, their decimal text goes into a new field, `exact`. */
void units_publish(json_t *object, const char *const *keys);
