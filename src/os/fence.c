#include "os/fence.h"

#include "os/cgroup_files.h"
#include "os/spawn.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/bpf.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#define NULL_DEVICE "1:3"

/* Version 2 has no controller for devices. It asks a program, which returns 1 to allow. */
enum {
    ANSWER = BPF_REG_0,
    QUESTION = BPF_REG_1,
    KIND = BPF_REG_2,
    MAJOR = BPF_REG_3,
    MINOR = BPF_REG_4,
};

static void emit(GArray *program, struct bpf_insn instruction)
{
    g_array_append_val(program, instruction);
}

static void emit_load(GArray *program, int target, size_t offset)
{
    emit(program, (struct bpf_insn){BPF_LDX | BPF_MEM | BPF_W, target, QUESTION, (int16_t)offset});
}

static void emit_skip_unless(GArray *program, int held, int32_t value, int16_t instructions)
{
    emit(program, (struct bpf_insn){BPF_JMP | BPF_JNE, held, 0, instructions, value});
}

static void emit_answer(GArray *program, bool allows)
{
    emit(program, (struct bpf_insn){BPF_ALU64 | BPF_MOV, ANSWER, .imm = allows});
    emit(program, (struct bpf_insn){BPF_JMP | BPF_EXIT});
}

static GArray *program_barring(char **devices)
{
    GArray *program = g_array_new(FALSE, FALSE, sizeof(struct bpf_insn));
    emit_load(program, KIND, offsetof(struct bpf_cgroup_dev_ctx, access_type));
    emit(program, (struct bpf_insn){BPF_ALU | BPF_AND, KIND, .imm = UINT16_MAX});
    emit_load(program, MAJOR, offsetof(struct bpf_cgroup_dev_ctx, major));
    emit_load(program, MINOR, offsetof(struct bpf_cgroup_dev_ctx, minor));
    for (; *devices; devices++) {
        char *colon = NULL;
        emit_skip_unless(program, KIND, BPF_DEVCG_DEV_CHAR, 4);
        emit_skip_unless(program, MAJOR, (int32_t)g_ascii_strtoll(*devices, &colon, 10), 3);
        emit_skip_unless(program, MINOR, (int32_t)g_ascii_strtoll(colon + !!*colon, NULL, 10), 2);
        emit_answer(program, false);
    }
    emit_answer(program, true);
    return program;
}

/* The program lasts as long as the cgroup, and those of the cgroups above still apply. */
static bool attach_program(const char *directory, char **devices, GError **error)
{
    g_autoptr(GArray) instructions = program_barring(devices);
    union bpf_attr call;
    memset(&call, 0, sizeof call);
    call.prog_type = BPF_PROG_TYPE_CGROUP_DEVICE;
    call.insns = (uintptr_t)instructions->data;
    call.insn_cnt = instructions->len;
    call.license = (uintptr_t) "";
    g_auto(Descriptor) program = (int)syscall(SYS_bpf, BPF_PROG_LOAD, &call, sizeof call);
    g_auto(Descriptor) cgroup = program < 0 ? -1 : open(directory, O_DIRECTORY | O_CLOEXEC);
    memset(&call, 0, sizeof call);
    call.target_fd = cgroup;
    call.attach_bpf_fd = program;
    call.attach_type = BPF_CGROUP_DEVICE;
    call.attach_flags = BPF_F_ALLOW_MULTI;
    return (cgroup >= 0 && syscall(SYS_bpf, BPF_PROG_ATTACH, &call, sizeof call) == 0) ||
           failure(error, "cannot attach a device filter to %s: %s", directory, g_strerror(errno));
}

bool fence_raise(const struct cgroup *cgroup, const char *barred, GError **error)
{
    if (!cgroup->devices || !barred || !*barred)
        return true;
    g_auto(GStrv) devices = g_strsplit(barred, ",", -1);
    if (cgroup->unified)
        return attach_program(cgroup->devices, devices, error);
    for (char **device = devices; *device; device++) {
        g_autofree char *rule = g_strconcat("c ", *device, " rwm", NULL);
        if (!cgroup_write(cgroup->devices, "devices.deny", rule, error))
            return false;
    }
    return true;
}

static bool try_fence(const char *directory, bool unified, GError **error)
{
    g_autofree char *trial = g_strdup_printf("%s/mete-trial-%08x", directory, g_random_int());
    if (mkdir(trial, 0755) != 0)
        return failure(error, "cannot create %s: %s", trial, g_strerror(errno));
    bool works =
        fence_raise(&(struct cgroup){.devices = trial, .unified = unified}, NULL_DEVICE, error);
    rmdir(trial);
    return works;
}

bool fence_prepare(const char *proc_directory, struct cgroup *parent, GError **error)
{
    bool unified = parent->unified;
    g_autofree char *directory =
        unified ? g_strdup(parent->memory) : cgroup_directory(proc_directory, "devices", &unified);
    if (!directory || (parent->memory && unified != parent->unified))
        return failure(error, "there is no cgroup for devices");
    if (!try_fence(directory, unified, error))
        return false;
    parent->devices = g_steal_pointer(&directory);
    parent->unified = unified;
    return true;
}
