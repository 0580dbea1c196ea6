/* Gathers records, and writes them as SWF in order of submission. Names become numbers. */
#pragma once

#include "formats/job_reader.h"

#include <stdio.h>

typedef struct swf_writer SwfWriter;

struct swf_writer *swf_writer_new(void);
void swf_writer_free(struct swf_writer *writer);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(SwfWriter, swf_writer_free)

void swf_writer_add(struct swf_writer *writer, const struct job_record *record);
void swf_writer_write(struct swf_writer *writer, const struct job_file_facts *facts, FILE *out);
