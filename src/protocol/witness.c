#include "protocol/witness.h"

#include "formats/json_wire.h"
#include "os/spawn.h"
#include "protocol/state_dir.h"

#include <fcntl.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

/* One sector, which a disk writes whole or not at all. */
#define WITNESS_BYTES 512

static int open_witness(const char *state_dir, int flags)
{
    g_autofree char *path = g_build_filename(state_dir, STATE_WITNESS, NULL);
    return open(path, flags | O_CLOEXEC | O_NOFOLLOW, 0600);
}

/* No copy of a file can keep this. It is 0 on a file system that does not record it. */
static int64_t birth_us(int file)
{
    struct statx status;
    if (statx(file, "", AT_EMPTY_PATH, STATX_BTIME, &status) != 0 ||
        !(status.stx_mask & STATX_BTIME))
        return 0;
    return status.stx_btime.tv_sec * G_USEC_PER_SEC + status.stx_btime.tv_nsec / 1000;
}

bool witness_read(const char *state_dir, struct witness *witness)
{
    char block[WITNESS_BYTES];
    g_auto(Descriptor) file = open_witness(state_dir, O_RDONLY);
    bool is_whole = file >= 0 && read(file, block, sizeof block) == sizeof block;
    g_autoptr(Json) json = is_whole ? json_parse(block, sizeof block) : NULL;
    const char *host = json_text_at(json, "host");
    const char *boot_id = json_text_at(json, "boot_id");
    *witness = (struct witness){0};
    if (!host || !boot_id)
        return false;
    *witness = (struct witness){
        .generation = json_integer_at(json, "generation"),
        .last_job_id = json_integer_at(json, "last_job_id"),
        .launching = json_integer_at(json, "launching"),
        .is_in_use = json_flag_at(json, "is_in_use"),
        .pid = (int32_t)json_integer_at(json, "pid"),
        .is_copy = json_integer_at(json, "birth_us") != birth_us(file),
        .is_elsewhere = json_integer_at(json, "place") != g_str_hash(state_dir),
    };
    g_strlcpy(witness->host, host, sizeof witness->host);
    g_strlcpy(witness->boot_id, boot_id, sizeof witness->boot_id);
    return true;
}

struct witness_file {
    char *state_dir;
    char *path;
    int descriptor;
    ino_t inode;
    int64_t birth_us;
};

struct witness_file *witness_file_new(const char *state_dir)
{
    struct witness_file file = {g_strdup(state_dir),
                                g_build_filename(state_dir, STATE_WITNESS, NULL), -1};
    return g_memdup2(&file, sizeof file);
}

void witness_file_free(struct witness_file *file)
{
    descriptor_close(file->descriptor);
    g_free(file->state_dir);
    g_free(file->path);
    g_free(file);
}

static bool keep_open(struct witness_file *file)
{
    if (file->descriptor >= 0 && state_dir_inode(file->path) == file->inode)
        return true;
    descriptor_close(file->descriptor);
    file->descriptor = open_witness(file->state_dir, O_WRONLY | O_CREAT);
    if (file->descriptor < 0)
        return false;
    file->inode = state_dir_inode(file->path);
    file->birth_us = birth_us(file->descriptor);
    return true;
}

bool witness_write(struct witness_file *file, const struct witness *witness, bool durably)
{
    if (!keep_open(file))
        return false;
    g_autoptr(Json) json = json_pack(
        "{sI sI sI sb si so so sI sI}", "generation", (json_int_t)witness->generation,
        "last_job_id", (json_int_t)witness->last_job_id, "launching",
        (json_int_t)witness->launching, "is_in_use", witness->is_in_use, "pid", witness->pid,
        "host", json_text(witness->host), "boot_id", json_text(witness->boot_id), "birth_us",
        (json_int_t)file->birth_us, "place", (json_int_t)g_str_hash(file->state_dir));
    g_autofree char *text = json_to_text(json);
    char block[WITNESS_BYTES];
    memset(block, ' ', sizeof block);
    memcpy(block, text, strnlen(text, sizeof block));
    return pwrite(file->descriptor, block, sizeof block, 0) == sizeof block &&
           (!durably || fdatasync(file->descriptor) == 0);
}
