/* Slurm's jobcomp/filetxt log: `JobId=1 UserId=ann(1001) ...`, a line for each run. */
#include "formats/jobs/columns.h"
#include "formats/jobs/losses.h"

#include <string.h>

enum key {
    KEY_ID,
    KEY_USER,
    KEY_GROUP,
    KEY_NAME,
    KEY_STATE,
    KEY_CPUS = 11,
    KEY_ARRAY = 22,
    KEY_TASK,
    KEY_LEADER,
    KEY_OFFSET,
    KEY_COUNT = 28,
};

/* In the order in which Slurm writes them. Older versions have fewer. */
static const struct {
    const char *text;
    const char *column;
} keys[KEY_COUNT] = {
    {"JobId=", "raw_id"},
    {" UserId=", "user"},
    {" GroupId=", "groups"},
    {" Name=", "name"},
    {" JobState=", "state"},
    {" Partition=", "partition"},
    {" TimeLimit=", "time_limit_minutes"},
    {" StartTime=", "start"},
    {" EndTime=", "end"},
    {" NodeList=", "node_list"},
    {" NodeCnt=", "allocated_nodes"},
    [KEY_CPUS] = {" ProcCnt=", "allocated_cpus"},
    {" WorkDir="},
    {" ReservationName=", "reservation"},
    {" Gres=", "ReqGRES"},
    {" Tres=", "ReqTRES"},
    {" Account=", "account"},
    {" QOS=", "qos"},
    {" WcKey=", "wckey"},
    {" Cluster="},
    {" SubmitTime=", "submit"},
    {" EligibleTime=", "eligible"},
    [KEY_ARRAY] = {" ArrayJobId="},
    {" ArrayTaskId="},
    {" HetJobId="},
    {" HetJobOffset="},
    {" DerivedExitCode="},
    {" ExitCode=", "exit_code"},
};

struct jobcomp {
    struct spelling spelling;
    const struct column *columns[KEY_COUNT];
    char id[48];
};

static void *recognise(G_GNUC_UNUSED const struct job_file_options *options, char **head)
{
    if (!head_has_line(head, "^\\s*JobId=\\d+ UserId=.* JobState="))
        return NULL;
    struct jobcomp *jobcomp = g_new0(struct jobcomp, 1);
    jobcomp->spelling.is_sacct = true;
    for (int i = 0; i < KEY_COUNT; i++)
        jobcomp->columns[i] = keys[i].column ? heading_find(keys[i].column).column : NULL;
    return jobcomp;
}

/* Nothing is quoted, so a value runs up to the next key. A job's name may hold anything. */
static void cut_values(char *text, char **values)
{
    for (int i = 0; i < KEY_COUNT; i++) {
        char *key = i == KEY_STATE ? g_strrstr(text, keys[i].text) : strstr(text, keys[i].text);
        if (!key)
            continue;
        *key = '\0';
        text = values[i] = key + strlen(keys[i].text);
    }
    /* A later version may have added keys. */
    for (int i = 0; i < KEY_COUNT; i++)
        if (values[i] && i != KEY_NAME)
            values[i][strcspn(values[i], i == KEY_USER || i == KEY_GROUP ? "(" : " ")] = '\0';
}

static const char *id_of(struct jobcomp *jobcomp, char *const *values)
{
    if (values[KEY_ARRAY] && values[KEY_TASK])
        g_snprintf(jobcomp->id, sizeof jobcomp->id, "%s_%s", values[KEY_ARRAY], values[KEY_TASK]);
    else if (values[KEY_LEADER] && values[KEY_OFFSET])
        g_snprintf(jobcomp->id, sizeof jobcomp->id, "%s+%s", values[KEY_LEADER],
                   values[KEY_OFFSET]);
    else
        return values[KEY_ID];
    return jobcomp->id;
}

static enum row read_row(void *state, struct job_file *file, struct job_record *record,
                         GError **error)
{
    struct jobcomp *jobcomp = state;
    struct line line;
    enum row row = job_file_next_entry(file, &line, error);
    if (row != ROW_RECORD)
        return row;
    char *values[KEY_COUNT] = {0};
    cut_values(line.text, values);
    if (!values[KEY_ID] || !*values[KEY_ID] || !values[KEY_CPUS]) {
        (void)failure(error, "it lacks `JobId` or `ProcCnt`; is it cut short?");
        return ROW_MALFORMED;
    }
    struct draft draft;
    draft_begin(&draft);
    draft.is_slurms = true;
    jobcomp->spelling.dates.zone = job_file_zone(file);
    g_auto(Losses) losses = {0};
    for (int i = 0; i < KEY_COUNT; i++) {
        const struct column *column = jobcomp->columns[i];
        GError *cause = NULL;
        if (column && values[i] && *values[i] &&
            !column_read(column, values[i], &jobcomp->spelling, &draft, &cause))
            losses_add(&losses, column->name, column->gives, cause);
    }
    draft.record.id = id_of(jobcomp, values);
    row = losses_finish_row(&losses, &draft, &jobcomp->spelling.dates, file, error);
    *record = draft.record;
    return row;
}

const struct job_format jobcomp_format = {recognise, read_row, g_free};
