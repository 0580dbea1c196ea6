/* A file beside the database that says how far the scheduler had come, and where. A database that
 * is put back from a copy cannot know that it is an old one, and this tells. */
#pragma once

#include <stdbool.h>
#include <stdint.h>

/* Unless it is written durably, a power cut can set it back to an earlier state. */
struct witness {
    int64_t generation;  /* counts the commits in which a job was submitted, started or ended */
    int64_t last_job_id; /* that may have been given */
    int64_t launching;   /* every run of an earlier generation than this has been launched */
    bool is_in_use;      /* the scheduler, or a job, may still be running */
    int32_t pid;         /* of the scheduler; 0 once it has stopped in good order */
    char host[72];
    char boot_id[40];
    /* These two are found out as it is read. */
    bool is_copy;      /* of the file that was written, as far as the file system tells */
    bool is_elsewhere; /* than where it was written */
};

/* False, with a zeroed witness, if there is none. */
bool witness_read(const char *state_dir, struct witness *witness);

/* Holds the file open, as it is written twice for a short job. It is made when it is first written,
 * and again if it has been removed. */
struct witness_file *witness_file_new(const char *state_dir);
void witness_file_free(struct witness_file *file);
/* It overwrites the last in place, and so needs no more room on the disk. False leaves errno. */
bool witness_write(struct witness_file *file, const struct witness *witness, bool durably);
