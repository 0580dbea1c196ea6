#include "base/text.h"
#include "cli/command.h"
#include "cli/job_output.h"
#include "cli/output.h"
#include "os/spawn.h"
#include "os/users.h"

#include <errno.h>
#include <grp.h>
#include <unistd.h>

extern const struct command command_tail_output;

#define TAIL_BYTES 65536

enum {
    READER,
    READER_GROUP,
    JOB_USER,
    ID_COUNT
};

static bool read_ids(const char *text, int64_t ids[ID_COUNT], GError **error)
{
    g_auto(GStrv) parts = g_strsplit(text, ":", ID_COUNT);
    for (guint i = 0; i < ID_COUNT; i++)
        if (!text_to_integer(i < g_strv_length(parts) ? parts[i] : "", 0, UINT32_MAX, &ids[i],
                             error))
            return false;
    return true;
}

static bool become(uid_t uid, gid_t gid, GError **error)
{
    g_autofree char *user = user_name(uid);
    return uid == geteuid() ||
           (initgroups(user, gid) == 0 && setresgid(gid, gid, gid) == 0 &&
            setresuid(uid, uid, uid) == 0) ||
           failure(error, "cannot become user %s: %s", user, g_strerror(errno));
}

static json_t *tail_of(const char *path, uid_t job_uid, GError **error)
{
    struct stat status;
    g_auto(Descriptor) file = job_output_open(path, job_uid, &status, error);
    if (file < 0)
        return NULL;
    off_t skipped = MAX(status.st_size - TAIL_BYTES, 0);
    char bytes[TAIL_BYTES];
    ssize_t size = pread(file, bytes, sizeof bytes, skipped);
    if (size < 0) {
        (void)failure(error, "cannot read %s: %s", path, g_strerror(errno));
        return NULL;
    }
    g_autoptr(GString) text = g_string_new(NULL);
    text_append_harmless(text, bytes, (size_t)size);
    return json_pack("{so so sI}", "path", json_text(path), "text", json_text(text->str),
                     "skipped_bytes", (json_int_t)skipped);
}

static int run(int argc, char **argv)
{
    g_autoptr(GError) error = NULL;
    if (argc != 3) {
        if (command_parse(&command_tail_output, (GOptionEntry[]){{0}}, &argc, &argv, &error))
            (void)usage_failure(&error, "only the scheduler runs this; use `mete logs`");
        return command_report(error);
    }
    int64_t ids[ID_COUNT];
    g_autoptr(Json) tail = read_ids(argv[1], ids, &error) &&
                                   become((uid_t)ids[READER], (gid_t)ids[READER_GROUP], &error)
                               ? tail_of(argv[2], (uid_t)ids[JOB_USER], &error)
                               : NULL;
    if (!tail)
        tail = json_pack("{so}", "error", json_text(error->message));
    print_json(tail);
    return error ? ERROR_FAILED : 0;
}

const struct command command_tail_output = {
    .name = "tail-output",
    .help_section = FOR_METE_ITSELF,
    .operands = "UID:GID:JOB_UID FILE",
    .summary = "Read the end of a job's output with a user's rights; the scheduler starts it",
    .example = "mete logs 15",
    .run = run,
};
