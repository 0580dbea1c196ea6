#include "cli/output_file.h"

#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

static bool cannot_write(const char *path, GError **error)
{
    return failure(error, "cannot write %s: %s", path, g_strerror(errno));
}

static FILE *open_stream(struct output_file *file)
{
    struct stat old;
    if (strcmp(file->path, "-") == 0)
        return stdout;
    bool exists = lstat(file->path, &old) == 0;
    if (exists && !S_ISREG(old.st_mode))
        return fopen(file->path, "we");
    if (exists && access(file->path, W_OK) != 0)
        return NULL;
    g_autofree char *draft_path = g_strconcat(file->path, ".XXXXXX", NULL);
    int descriptor =
        g_mkstemp_full(draft_path, O_WRONLY | O_CLOEXEC, exists ? (int)(old.st_mode & 0666) : 0666);
    if (descriptor < 0)
        return NULL;
    file->draft_path = g_steal_pointer(&draft_path);
    return fdopen(descriptor, "w");
}

struct output_file *output_file_open(const char *path, GError **error)
{
    g_autoptr(OutputFile) file = g_new0(struct output_file, 1);
    file->path = g_strdup(path);
    file->stream = open_stream(file);
    return file->stream || cannot_write(path, error) ? g_steal_pointer(&file) : NULL;
}

bool output_file_commit(struct output_file *file, GError **error)
{
    if (file->stream == stdout) /* checked as the program ends */
        return true;
    bool written = !ferror(file->stream);
    if (fclose(g_steal_pointer(&file->stream)) != 0 || !written ||
        (file->draft_path && rename(file->draft_path, file->path) != 0))
        return cannot_write(file->path, error);
    g_clear_pointer(&file->draft_path, g_free);
    return true;
}

void output_file_free(struct output_file *file)
{
    if (!file)
        return;
    if (file->stream && file->stream != stdout)
        fclose(file->stream);
    if (file->draft_path)
        unlink(file->draft_path);
    g_free(file->draft_path);
    g_free(file->path);
    g_free(file);
}

bool output_file_write(const char *path, const char *text, GError **error)
{
    g_autoptr(OutputFile) file = output_file_open(path, error);
    if (!file)
        return false;
    fputs(text, file->stream);
    return output_file_commit(file, error);
}

static bool is_among(const char *path, const char *const *inputs)
{
    struct stat output;
    struct stat input;
    if (stat(path, &output) != 0 || !S_ISREG(output.st_mode))
        return false;
    for (; *inputs; inputs++)
        if (stat(*inputs, &input) == 0 && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return true;
    return false;
}

bool output_spares_inputs(const char *option, const char *path, const char *const *inputs,
                          GError **error)
{
    return !is_among(path, inputs) ||
           usage_failure(error, "%s: %s is an input; choose another name", option, path);
}
