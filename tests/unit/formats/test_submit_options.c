#include "formats/array_spec.h"
#include "formats/json.h"
#include "formats/submission_json.h"
#include "formats/submit_options.h"
#include "support/check.h"

#include <string.h>

static const char *const own_environment[] = {"HOME=/home/ada", "PATH=/opt/bin", "A=1", "B=2",
                                              NULL};

static bool read_line(struct submit_options *options, const char *line, GError **error)
{
    g_auto(GStrv) words = NULL;
    int used = 0;
    return !*line || (g_shell_parse_argv(line, NULL, &words, error) &&
                      submit_options_read_words(options, words, &used, error));
}

static bool apply(struct submission *submission, const char *line, const char *script,
                  int64_t now_s, GError **error)
{
    g_autoptr(SubmitOptions) options = submit_options_new();
    g_autoptr(GTimeZone) zone = g_time_zone_new_utc();
    return read_line(options, line, error) &&
           (!script || submit_options_read_script(options, script, "job.sh", error)) &&
           submit_options_apply(options, submission, now_s, zone, error);
}

static struct submission *blank(void)
{
    struct submission *submission = submission_new();
    submission->directory = "/home/ada";
    submission->script = "#!/bin/sh\n";
    submission->environment = own_environment;
    return submission;
}

/* `directives` are the lines after #!. */
static bool apply_both(struct submission *submission, const char *line, const char *directives,
                       GError **error)
{
    g_autofree char *script = g_strconcat("#!/bin/sh\n", directives, "\ntrue\n", NULL);
    return apply(submission, line, script, 0, error);
}

/* `expected` is JSON with ' for ". A null says that the field is not set. */
static void assert_fields(const struct submission *submission, const char *expected,
                          const char *what)
{
    g_autofree char *text = g_strdelimit(g_strdup(expected), "'", '"');
    g_autoptr(Json) wanted = json_loads(text, 0, NULL);
    g_autoptr(Json) actual = submission_to_json(submission);
    g_autofree char *shown = json_dumps(actual, 0);
    const char *key = NULL;
    json_t *value = NULL;
    assert_true(json_object_size(wanted) > 0);
    json_object_foreach (wanted, key, value) {
        json_t *found = json_object_get(actual, key);
        if (!json_equal(found ? found : json_null(), value))
            fail_msg("%s: wanted %s, got %s", what, expected, shown);
    }
}

static void expect(const char *line, const char *directives, const char *expected)
{
    g_autoptr(Submission) submission = blank();
    g_autoptr(GError) error = NULL;
    if (!apply_both(submission, line, directives, &error))
        fail_msg("%s %s: %s", line, directives, error->message);
    assert_fields(submission, expected, *line ? line : directives);
}

static void expect_error(const char *line, const char *directives, const char *message)
{
    g_autoptr(Submission) submission = blank();
    GError *error = NULL;
    assert_false(apply_both(submission, line, directives, &error));
    assert_error_says(&error, message);
}

static void every_spelling_of_an_option(G_GNUC_UNUSED void **state)
{
    static const char *const lines[] = {
        "-c4",  "-c 4",     "--cpus-per-task=4", "--cpus-per-task 4", "--cpus-per-t=4",
        "-Hc4", "-c 1 -c 4"};
    for (size_t i = 0; i < G_N_ELEMENTS(lines); i++)
        expect(lines[i], "", "{'cpus':4}");
    expect("--out x --job y --part z", "", "{'output':'x','name':'y','partition':'z'}");
    expect("--nice", "", "{'nice':100}");
    expect("--nice=-5 --no-requeue", "", "{'nice':-5,'no_requeue':true}");
    expect("--no-requeue --requeue", "", "{'no_requeue':null}");
    expect("--signal B:sigusr1@30", "",
           "{'warning_signal':10,'warning_before_s':30,'warning_shell_only':true}");
    expect("--signal 12", "",
           "{'warning_signal':12,'warning_before_s':60,'warning_shell_only':null}");
    expect("-D sub --no-kill --switches=1", "", "{'directory':'/home/ada/sub'}");
}

static void wrong_options_are_named(G_GNUC_UNUSED void **state)
{
    expect_error("--tiem=5", "", "did you mean --time?");
    expect_error("--cpus 4", "", "--cpus could be --cpus-per-task or --cpus-per-gpu");
    expect_error("--reboot", "", "--reboot is not supported");
    expect_error("-O", "", "--overcommit is not supported");
    expect_error("--exclusive=user", "", "--exclusive: `user` is not supported");
    expect_error("--gres=fpga:big:x", "", "--gres: `x` is not an amount of `fpga:big`");
    expect_error("--gres=gpu:-1", "", "`-1` is not an amount");
    expect_error("--gres=gpu:1,", "", "is not a resource");
    expect_error("--gres=scratch:1,scratch:2", "", "`scratch` is named twice");
    expect_error("--gres=gpu:1,gpu:a100:1", "", "`gpu` and `gpu:a100` overlap");
    expect_error("--tmp=much", "", "--tmp: `much` is not an amount");
    expect_error("--hold=yes", "", "--hold takes no value");
    expect_error("-t", "", "--time needs a value");
    expect_error("-n0", "", "--ntasks: `0`");
    expect_error("-n 2000000 -c 2000000", "", "over a billion");
    expect_error("--mem=1G --mem-per-cpu=1G", "", "--mem-per-cpu: it cannot be used with --mem");
    expect_error("--mem-per-gpu=1G", "", "asks for no GPU");
    expect_error("", "\n#SBATCH -t soon", "job.sh:3: --time: `soon`");
    expect_error("", "#SBATCH -J two words", "job.sh:2: `words` is not an option");
    expect_error("", "#SBATCH -J 'open", "job.sh:2: a quotation mark");
    expect_error("", "#SBATCH --state=/elsewhere", "belongs on the command line");
    expect_error("", "#SBATCH -c 2\r", "job.sh:2: the script has DOS line breaks");
    expect_error("", "#PBS -l scratch=1gb", "job.sh:2: -l scratch is not supported");
    expect_error("", "#PBS -l nodes=1:ppn=2+2:ppn=4", "nodes of one kind");
    expect_error("", "#PBS -I", "#PBS -I is not supported");
}

static void durations_are_read_as_sbatch_reads_them(G_GNUC_UNUSED void **state)
{
    expect("-t 30:00", "", "{'time_limit_s':1800}");
    expect("-t 2-12", "", "{'time_limit_s':216000}");
    expect("-t 90", "", "{'time_limit_s':5400}");
    expect("-t 2s", "", "{'time_limit_s':2}");
    expect("-t 1h30m", "", "{'time_limit_s':5400}");
    expect_error("-t 1x", "", "`1x` is not a time limit");
}

static void tasks_and_nodes_become_totals(G_GNUC_UNUSED void **state)
{
    expect("-J x", "", "{'cpus':1,'nodes':1,'tasks':1,'memory_basis':null}");
    expect("-c 0", "", "{'cpus':null}");
    expect("-n4 -c2", "", "{'cpus':8,'nodes':null}");
    expect("-N2", "", "{'cpus':2,'nodes':2}");
    expect("-N2-4 --ntasks-per-node=3 -c2", "", "{'cpus':12,'nodes':2,'tasks':6}");
    expect("-n5 --tasks-per-node=2", "", "{'cpus':5,'nodes':3}");
    expect("-N4 -n2", "", "{'cpus':2,'nodes':2}");
    expect("-w n[1-3]", "", "{'cpus':3,'nodes':3,'only_nodes':'n[1-3]'}");
    expect("-N2 --gres=gpu:v100:2", "", "{'gpus':4,'gpu_type':'v100'}");
    expect("--gres=gpu", "", "{'gpus':1,'gpu_type':null}");
    expect("--gres=gpu:a100", "", "{'gpus':1,'gpu_type':'a100'}");
    expect("--gres=gpu:a100:2 --gpus=2", "", "{'gpus':2,'gpu_type':'a100'}");
    expect("--gres=gpu:1g.5gb", "", "{'gpus':1,'gpu_type':'1g.5gb'}");
    expect("-N2 --gres=scratch:2K,gpu:a100:1,fpga --tmp=1.5G", "",
           "{'gpus':2,'gpu_type':'a100','gres':'scratch:2048,fpga:1,tmp:1536M'}");
    expect("-N2 --gres=gpu:a:1,gpu:b:2", "", "{'gpus':6,'gpu_type':null,'gres':'gpu:a:1,gpu:b:2'}");
    expect("-n8 --gres=gres/bw=4g --tmp=100", "", "{'nodes':null,'gres':'bw:4G,tmp:100M'}");
    expect("--gres=scratch:0 --tmp=0", "", "{'gres':null}");
    expect("-n3 --gpus-per-task=2", "", "{'gpus':6}");
    expect("-G2 --cpus-per-gpu=3 --mem-per-gpu=1G", "",
           "{'cpus':6,'memory_mib':2048,'memory_basis':1}");
    expect("-G2 --ntasks-per-gpu=2", "", "{'cpus':4,'tasks':4}");
    expect("-N2 --mem=4gb", "", "{'memory_mib':4096,'memory_basis':2}");
    expect("-n3 --mem-per-cpu=100", "", "{'memory_mib':300,'memory_basis':1}");
    expect("--mem=0", "", "{'memory_basis':3}");
    expect("--hint=nomultithread --exclusive", "", "{'cpu_per_core':true,'exclusive':true}");
}

static void directives_end_at_the_first_command(G_GNUC_UNUSED void **state)
{
    expect("", "#SBATCH\t-n 4 --mem=6G  # four\n\n# note\n#SBATCH -t 30#half",
           "{'cpus':4,'time_limit_s':1800}");
    expect("", "#SBATCH -J \"a # b\" --comment=c\\ d # it's", "{'name':'a # b','comment':'c d'}");
    expect("", "##SBATCH -c2\n #SBATCH -c3\n# SBATCH -c4\n#SBATCH -J x", "{'cpus':1,'name':'x'}");
    expect("", "#SBATCH\u00A0-c\u00A02", "{'cpus':2}");
    expect("", "set -e\n#SBATCH -c2\n#SBATCH --nonsense", "{'cpus':1}");
}

static void the_command_line_beats_the_script(G_GNUC_UNUSED void **state)
{
    expect("-c2", "#SBATCH -c8 -J kept", "{'cpus':2,'name':'kept'}");
    expect("--mem-per-cpu=5", "#SBATCH --mem=1G", "{'memory_mib':5,'memory_basis':1}");
    expect("--gpus=1", "#SBATCH --gres=gpu:4,scratch:5", "{'gpus':1,'gres':'scratch:5'}");
    expect("--gres=scratch:5", "#SBATCH --gpus=2", "{'gpus':2,'gres':'scratch:5'}");
    expect("--gres=scratch:5", "#SBATCH --gres=gpu:2 --tmp=1G",
           "{'gpus':null,'gres':'scratch:5,tmp:1G'}");
    expect("--gres=gpu:1", "#SBATCH --gpus=a100:2", "{'gpus':1,'gpu_type':null}");
    expect("--gres=none", "#SBATCH --gpus=2", "{'gpus':null}");
    expect("--gpus=1", "#SBATCH --gres=gpu:a100:4", "{'gpus':1,'gpu_type':null}");
    expect("--requeue", "#SBATCH --no-requeue", "{'no_requeue':null}");
    expect("", "#SBATCH -J slurm\n#PBS -N pbs -q long", "{'name':'slurm','partition':'long'}");
    expect("--ignore-pbs", "#PBS -N pbs -I", "{'name':null}");
}

static void pbs_lines(G_GNUC_UNUSED void **state)
{
    expect("", "#PBS -lwalltime=1:02:03:04", "{'time_limit_s':93784}");
    expect("", "#PBS -l walltime=90", "{'time_limit_s':90}");
    expect("", "#PBS -l nodes=2:ppn=8:gpus=1:haswell,pmem=2gb\n#PBS -l feature=big",
           "{'cpus':16,'nodes':2,'gpus':2,'features':'haswell,big','memory_mib':32768}");
    expect("", "#PBS -l nodes=2:ppn=2 -l mem=10gb", "{'memory_mib':10240,'memory_basis':1}");
    expect("", "#PBS -l select=2:ncpus=8:mpiprocs=2:mem=4gb:system=big -l place=scatter:excl",
           "{'cpus':16,'tasks':4,'memory_mib':4096,'memory_basis':2,'exclusive':true}");
    expect("", "#PBS -A 'my lab' -q debug@server -m ae -M a@b -V -l filesystems=home:big",
           "{'account':'my lab','partition':'debug','mail_user':'a@b','mail_events':6}");
    expect("", "#PBS -joe -o host:logs/ -e err", "{'output':'logs/%x.o%j','error':null}");
    expect("", "#PBS -W depend=afterok:7 -W umask=027 -t 1-3 -r n -h",
           "{'dependency':'afterok:7','umask':23,'array':'1-3','no_requeue':true,'held':true}");
}

static void export_selects_variables(G_GNUC_UNUSED void **state)
{
    expect("--export=NONE", "",
           "{'environment':['PATH=/usr/local/bin:/usr/bin:/bin','HOME=/home/ada']}");
    expect("--export=PATH,B,C=\\'x,y\\'", "",
           "{'environment':['PATH=/opt/bin','HOME=/home/ada','B=2','C=x,y']}");
    expect("--export=ALL,A=9", "",
           "{'environment':['HOME=/home/ada','PATH=/opt/bin','A=9','B=2']}");
}

static void an_update_keeps_what_is_counted_for_each_node_task_or_gpu(G_GNUC_UNUSED void **state)
{
    static const char *const cases[][3] = {
        {"-N4 --gres=gpu:2 --ntasks-per-node=2", "-N2", "{'nodes':2,'cpus':4,'gpus':4}"},
        {"--gpus-per-node=2", "-N2", "{'nodes':2,'gpus':4}"},
        {"-N4 -G8", "-N2", "{'nodes':2,'gpus':8}"},
        {"-N2 --gres=gpu:2", "-G2", "{'gpus':2,'gpus_per_node':null}"},
        {"-G8 --gpus-per-node=4", "-t5", "{'nodes':2,'gpus':8}"},
        {"-n4 --gpus-per-task=1", "-n2", "{'cpus':2,'gpus':2}"},
        {"-G4 --cpus-per-gpu=8 --mem-per-gpu=1G", "-G2", "{'cpus':16,'memory_mib':2048}"},
        {"-G4 --cpus-per-gpu=8", "-c2", "{'cpus':2,'gpus':4}"},
        {"-G2 -c16", "--cpus-per-gpu=4", "{'cpus':8}"},
        {"-G4 --mem-per-gpu=1G", "--gres=none", "{'memory_mib':null,'memory_basis':null}"},
        {"-N4 --mincpus=8", "-N2", "{'cpus':16}"},
        {"--mincpus=8", "-c2", "{'cpus':2}"},
        {"-N4 -c8", "-N2", "{'cpus':16,'tasks':2}"},
        {"-N4 -c8", "-t5", "{'cpus':32,'tasks':4}"},
        {"-N4 -n4 -c8", "-N2", "{'cpus':32,'tasks':4}"},
        {"-G4 --ntasks-per-gpu=2", "-G2", "{'cpus':4,'tasks':4}"},
        {"-n7 --ntasks-per-gpu=2", "-c2", "{'cpus':14,'gpus':4}"},
        {"-n8 --ntasks-per-gpu=2", "-n4", "{'cpus':4,'gpus':2}"},
        {"-n8 -G2 --ntasks-per-gpu=4", "-t5", "{'cpus':8,'gpus':2}"},
        {"-N2 --ntasks-per-gpu=1", "-N4", "{'tasks':4,'gpus':4}"},
        {"-N4 --ntasks-per-gpu=1", "-N2", "{'tasks':2,'gpus':2}"},
        {"-N2 -G4 --ntasks-per-gpu=2", "-N1", "{'tasks':8,'gpus':4}"},
        {"-N2 --gres=gpu:2 --ntasks-per-gpu=2", "-N1", "{'tasks':4,'gpus':2}"},
        {"-G3 --gpus-per-node=2", "-t5", "{'nodes':1,'gpus':3}"},
        {"-c0", "-t5", "{'cpus':null}"},
    };
    for (size_t i = 0; i < G_N_ELEMENTS(cases); i++) {
        g_autoptr(Submission) submission = blank();
        assert_true(apply(submission, cases[i][0], NULL, 0, NULL));
        assert_true(apply(submission, cases[i][1], NULL, 0, NULL));
        assert_fields(submission, cases[i][2], cases[i][0]);
    }
}

static void applying_again_changes_only_what_is_given(G_GNUC_UNUSED void **state)
{
    static const char *const steps[][2] = {
        {"-c2 --mem-per-cpu=10 --gres=gpu:1 -J x", "{'cpus':2,'memory_mib':20}"},
        {"-t 5", "{'cpus':2,'nodes':1,'gpus':1,'memory_mib':20,'name':'x','time_limit_s':300}"},
        {"-n3", "{'cpus':6,'nodes':1,'gpus':1,'memory_mib':60}"},
        {"-N2 --mem=7", "{'cpus':6,'nodes':2,'memory_mib':7,'memory_per_cpu_mib':null}"},
        {"-c1", "{'cpus':3,'nodes':2,'memory_mib':7}"},
        {"--gres=scratch:5 --tmp=1G", "{'gpus':2,'gres':'scratch:5,tmp:1G'}"},
        {"--gres=gpu:a:1,gpu:b:1,scratch:0", "{'gpus':4,'gres':'gpu:a:1,gpu:b:1,tmp:1G'}"},
        {"-N3", "{'gpus':6,'gres':'gpu:a:1,gpu:b:1,tmp:1G'}"},
        {"--gpus=a:3", "{'gpus':3,'gpu_type':'a','gres':'tmp:1G'}"},
        {"--gres=none", "{'gpus':null,'gpu_type':null,'gres':null}"},
    };
    g_autoptr(Submission) submission = blank();
    for (size_t i = 0; i < G_N_ELEMENTS(steps); i++) {
        assert_true(apply(submission, steps[i][0], NULL, 0, NULL));
        assert_fields(submission, steps[i][1], steps[i][0]);
    }
}

enum {
    OPTION,
    TEXT,
    EXIT,
    SHOWN,
    MEANING,
    NOW
};

static bool is_listed(const char *list, char **row)
{
    g_autofree char *spelling = g_strdup_printf(" %s=%s ", row[OPTION], row[TEXT]);
    return strstr(list, spelling) != NULL;
}

static void assert_same_meaning(const struct submission *submission, char **row)
{
    const struct job_request *request = &submission->request;
    int64_t figure = g_ascii_strtoll(row[MEANING], NULL, 10);
    struct array_spec array = {0};
    if (g_str_equal(row[OPTION], "time"))
        assert_int_equal(request->time_limit_s, *row[MEANING] ? figure * 60 : TIME_NEVER);
    if (g_str_equal(row[OPTION], "mem"))
        assert_int_equal(request->memory_mib, figure);
    if (g_str_equal(row[OPTION], "begin"))
        assert_int_equal(request->begin_s, g_ascii_strtoll(row[SHOWN], NULL, 10));
    if (g_str_equal(row[OPTION], "array")) {
        const char *throttle = strchr(row[SHOWN], '%');
        assert_true(array_spec_parse(submission->array, &array, NULL));
        assert_int_equal(array.count, figure);
        assert_int_equal(array.indices[0], g_ascii_strtoll(row[SHOWN], NULL, 10));
        assert_int_equal(array.throttle, throttle ? g_ascii_strtoll(throttle + 1, NULL, 10) : 0);
    }
    g_free(array.indices);
}

static void spellings_recorded_from_sbatch(G_GNUC_UNUSED void **state)
{
    const char *accidents = " time=-5 begin=2031-02-30 ";
    const char *extensions = " time=1h mem=2GiB mem=1.5G mem=1P array=1-1001 begin=now+1h ";
    g_autofree char *table = NULL;
    assert_true(
        g_file_get_contents(SOURCE_DIR "/tests/data/sbatch-spellings.tsv", &table, NULL, NULL));
    g_auto(GStrv) lines = g_strsplit(table, "\n", -1);
    assert_true(g_strv_length(lines) > 100);
    for (char **line = lines + 1; **line; line++) {
        g_auto(GStrv) row = g_strsplit(*line, "\t", -1);
        g_autofree char *words = g_strdup_printf("'--%s=%s'", row[OPTION], row[TEXT]);
        g_autoptr(Submission) submission = blank();
        bool sbatch_takes = g_str_equal(row[EXIT], "0") && !is_listed(accidents, row);
        bool taken = apply(submission, words, NULL, g_ascii_strtoll(row[NOW], NULL, 10), NULL);
        if (taken != (sbatch_takes || is_listed(extensions, row)))
            fail_msg("%s was %s", words, taken ? "taken" : "refused");
        if (sbatch_takes)
            assert_same_meaning(submission, row);
    }
}

/* Whatever is accepted must also pass the scheduler's own check. */
static void random_directives_are_refused_or_sound(G_GNUC_UNUSED void **state)
{
    static const char *const pieces[] = {
        "\n#SBATCH -n",
        "\n#SBATCH -c",
        "\n#SBATCH -N",
        "\n#SBATCH --mem-per-cpu=",
        "\n#SBATCH -t",
        "\n#SBATCH --gres=gpu:",
        "\n#SBATCH --gpus-per-task=",
        "\n#SBATCH --ntasks-per-gpu=",
        "\n#SBATCH -a",
        "\n#SBATCH -b",
        "\n#SBATCH --signal=",
        "\n#SBATCH --export=",
        "\n#PBS -l nodes=",
        "\n#PBS -l walltime=",
        "\n#PBS -l mem=",
        "\n#PBS -o",
    };
    static const char *const values[] = {"0",    "1", "7",    "2000000", "99999999999999999999",
                                         ":",    "-", ",",    "%",       "'",
                                         "\\",   "P", "\xff", "=",       " ",
                                         "now+", "@", ":ppn="};
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    int accepted = 0;
    for (int round = 0; round < 20000; round++) {
        g_autoptr(GString) text = g_string_new("");
        for (int lines = g_rand_int_range(random, 1, 4); lines > 0; lines--) {
            g_string_append(text, pieces[g_rand_int_range(random, 0, G_N_ELEMENTS(pieces))]);
            for (int count = g_rand_int_range(random, 1, 3); count > 0; count--)
                g_string_append(text, values[g_rand_int_range(random, 0, G_N_ELEMENTS(values))]);
        }
        g_autoptr(Submission) submission = blank();
        g_autoptr(GError) error = NULL;
        if (!apply_both(submission, "", text->str, &error)) {
            assert_non_null(error);
            continue;
        }
        g_autoptr(Json) json = submission_to_json(submission);
        g_autoptr(Submission) copy = submission_from_json(json, &error);
        if (!copy)
            fail_msg("%s: %s", text->str, error->message);
        accepted++;
    }
    assert_true(accepted > 1000);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(every_spelling_of_an_option),
        cmocka_unit_test(wrong_options_are_named),
        cmocka_unit_test(durations_are_read_as_sbatch_reads_them),
        cmocka_unit_test(tasks_and_nodes_become_totals),
        cmocka_unit_test(directives_end_at_the_first_command),
        cmocka_unit_test(the_command_line_beats_the_script),
        cmocka_unit_test(pbs_lines),
        cmocka_unit_test(export_selects_variables),
        cmocka_unit_test(an_update_keeps_what_is_counted_for_each_node_task_or_gpu),
        cmocka_unit_test(applying_again_changes_only_what_is_given),
        cmocka_unit_test(spellings_recorded_from_sbatch),
        cmocka_unit_test(random_directives_are_refused_or_sound),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
