#include "base/text.h"
#include "cli/command.h"
#include "cli/pbs_compat/command.h"
#include "cli/slurm_compat/command.h"
#include "os/allocator.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#define COMMAND(name) extern const struct command command_##name;
#include "command_list.h"
#undef COMMAND

static const struct command *const commands[] = {
#define COMMAND(name) &command_##name,
#include "command_list.h"
#undef COMMAND
    NULL,
};

static void print_help(FILE *out)
{
    static const char *const headings[] = {"Users", "Operators", "Bank", "Analysis"};

    fputs("mete shares a cluster fairly: it runs jobs, keeps a bank and replays history.\n\n"
          "Usage: mete COMMAND [OPTION...]\n",
          out);
    for (size_t help_section = 0; help_section < G_N_ELEMENTS(headings); help_section++) {
        fprintf(out, "\n%s:\n", headings[help_section]);
        for (const struct command *const *command = commands; *command; command++)
            if ((*command)->help_section == help_section)
                fprintf(out, "  %-14s %s\n", (*command)->name, (*command)->summary);
    }
    fputs("\n`mete COMMAND --help` gives a command's options and an example.\n", out);
}

static const struct command *find_command(const char *name)
{
    const char *names[G_N_ELEMENTS(commands)] = {NULL};
    for (size_t i = 0; commands[i]; i++) {
        if (strcmp(commands[i]->name, name) == 0)
            return commands[i];
        names[i] = commands[i]->name;
    }
    const char *nearest = text_nearest(name, names);
    if (nearest)
        command_warn("there is no command `%s`; did you mean `%s`?", name, nearest);
    else
        command_warn("there is no command `%s`; `mete --help` lists them", name);
    return NULL;
}

static int run(int argc, char **argv)
{
    /* A link with the name of one of Slurm's or PBS's commands, or `mete sbatch ...`. */
    for (int i = 0; i < MIN(argc, 2); i++) {
        if (pbs_command_named(argv[i]))
            return pbs_command_run(pbs_command_named(argv[i]), argc - i, argv + i);
        if (slurm_command_named(argv[i]))
            return slurm_command_run(slurm_command_named(argv[i]), argc - i, argv + i);
    }
    if (argc < 2) {
        print_help(stderr);
        return ERROR_USAGE;
    }
    if (strcmp(argv[1], "--version") == 0) {
        puts("mete " METE_VERSION);
        return 0;
    }
    bool wants_help = text_list_has("help,--help,-h", argv[1]);
    if (wants_help && argc == 2) {
        print_help(stdout);
        return 0;
    }
    const struct command *command = find_command(argv[wants_help ? 2 : 1]);
    if (!command)
        return ERROR_USAGE;
    if (wants_help)
        return command->run(2, (char *[]){argv[2], "--help", NULL});
    return command->run(argc - 1, argv + 1);
}

/* `mete --state DIR queue` is `METE_STATE=DIR mete queue`. Returns how many words that took.
 * Under another scheduler's name the options are that one's, as in `scancel --state=PENDING`. */
static int take_leading_state(int argc, char **argv)
{
    if (argc < 2 || slurm_command_named(argv[0]) || pbs_command_named(argv[0]))
        return 0;
    bool is_joined = g_str_has_prefix(argv[1], "--state=");
    if (!is_joined && (argc < 3 || strcmp(argv[1], "--state") != 0))
        return 0;
    g_setenv("METE_STATE", is_joined ? strchr(argv[1], '=') + 1 : argv[2], true);
    return is_joined ? 1 : 2;
}

/* GLib would end in a trap and a core file, with a message for its own developers. */
static void on_fatal_error(const char *domain, GLogLevelFlags level, const char *message,
                           void *data)
{
    struct rlimit memory = {RLIM_INFINITY};
    if (errno != ENOMEM) {
        g_log_default_handler(domain, level, message, data);
        return;
    }
    getrlimit(RLIMIT_AS, &memory);
    fputs("mete: out of memory: the input is too large for ", stderr);
    if (memory.rlim_cur == RLIM_INFINITY)
        fputs("this machine\n", stderr);
    else
        fprintf(stderr, "the limit of %lu MiB (ulimit -v)\n",
                (unsigned long)(memory.rlim_cur >> 20));
    _exit(ERROR_FAILED);
}

int main(int argc, char **argv)
{
    allocator_share_one_heap_if_limited();
    g_log_set_handler("GLib", G_LOG_LEVEL_ERROR | G_LOG_FLAG_FATAL, on_fatal_error, NULL);
    int taken = take_leading_state(argc, argv);
    argv[taken] = argv[0]; /* or the folder's name could pass for the program's */
    int status = run(argc - taken, argv + taken);
    if (fflush(stdout) != 0 || ferror(stdout)) {
        command_warn("cannot write the output: %s", g_strerror(errno));
        return status ? status : ERROR_FAILED;
    }
    return status;
}
