#include "daemon/drivers/direct/local/packed_command.h"

#include <string.h>

/* It is followed by the five paths, each empty if it is absent, and then by the two lists. */
struct header {
    guint argument_count;
    guint variable_count;
    mode_t umask;
    int append;
};

static void put(GString *bytes, const char *text)
{
    g_string_append(bytes, text ? text : "");
    g_string_append_c(bytes, '\0');
}

GString *job_command_pack(const struct job_command *command)
{
    struct header header = {g_strv_length(command->arguments), g_strv_length(command->environment),
                            command->umask, command->append};
    GString *bytes = g_string_new_len((const char *)&header, sizeof header);
    put(bytes, command->directory);
    put(bytes, command->terminal);
    put(bytes, command->input);
    put(bytes, command->output);
    put(bytes, command->error);
    put(bytes, command->ulimits);
    for (char **argument = command->arguments; *argument; argument++)
        put(bytes, *argument);
    for (char **variable = command->environment; *variable; variable++)
        put(bytes, *variable);
    return bytes;
}

static char *take(char **cursor)
{
    char *text = *cursor;
    *cursor += strlen(text) + 1;
    return text;
}

static const char *take_path(char **cursor)
{
    const char *path = take(cursor);
    return *path ? path : NULL;
}

static void take_list(char **cursor, char **list, guint count)
{
    for (guint i = 0; i < count; i++)
        list[i] = take(cursor);
    list[count] = NULL;
}

struct job_command job_command_unpack(char *bytes)
{
    struct header header;
    memcpy(&header, bytes, sizeof header);
    char *cursor = bytes + sizeof header;
    struct job_command command = {.append = header.append, .umask = header.umask};
    command.directory = take_path(&cursor);
    command.terminal = take_path(&cursor);
    command.input = take_path(&cursor);
    command.output = take_path(&cursor);
    command.error = take_path(&cursor);
    command.ulimits = take_path(&cursor);
    command.arguments = g_new(char *, header.argument_count + header.variable_count + 2);
    command.environment = command.arguments + header.argument_count + 1;
    take_list(&cursor, command.arguments, header.argument_count);
    take_list(&cursor, command.environment, header.variable_count);
    return command;
}
