"""One sitting at a real Slurm, repeated here command by command.

Output and exit codes must be the same, but for the deliberate differences that are stated below.
"""

import re
import shutil
import sys

from harness import ROOT
from live import eventually
from slurm import Slurm

RECORDED = ROOT / "tests/recorded/cli"
POLICY = """
nodes:
  - {names: "n[1-3]", cores: 16, memory: 64000M}
  - {names: g1, cores: 16, memory: 128000M, gpus: 4, gpu_type: a100}
accounts: {physics: {users: [alice]}, chem: {users: [dave]}}
qos: {strict: {}, lax: {}, closed: {allow: {users: [nobody]}}}
partitions:
  batch:
    {nodes: "n[1-3]", max_time: 3d, default_memory_per_cpu: 100M, rates: {cpu: 1.5, memory: 0.25}}
  gpu: {nodes: g1, default_memory_per_cpu: 100M, rates: {cpu: 2, memory: 0.5, gpu: 40}}
limits:
  - {per: user, where: {qos: lax}, running_jobs: 1}
  - {per: user, where: {qos: strict}, queued_jobs: 2}
  - {per: job, where: {qos: strict}, cpus: 6, time: 1h}
"""

NO_NODE = "Requested node configuration is not available"
# Commands that end differently: the exit code, and a part of what is said.
OTHERWISE = {
    # A quote has no id, start or nodes.
    "sbatch --test-only job.sh": (0, "accepted using 4 processors in partition batch"),
    # One text for all that no node can give, after a line that says what is lacking.
    "sbatch --mem=9T job.sh": (1, NO_NODE),
    "sbatch -N9 -n9 job.sh": (1, NO_NODE),
    "sbatch -c999 job.sh": (1, NO_NODE),
    "sbatch -C nothing job.sh": (1, NO_NODE),
    # Slurm 22.05 drops a dependency on an unknown job; its later releases refuse it too.
    "sbatch -d afterok:99 job.sh": (1, "Job dependency problem"),
}
INSTEAD = {
    "sbatch --array=0-99999 job.sh": "sbatch --array=0-999999 job.sh",  # arrays may be larger here
    "sbatch --hold job.sh": "sbatch --hold -w n2 job.sh",  # mete would fill n1 first
}
# So that the queue goes on as Slurm's did.
AFTERWARDS = {"sbatch -d afterok:99 job.sh": "sbatch -w n2 job.sh"}
# Lines of Slurm's that have no counterpart.
ABSENT = re.compile(
    r"BadConstraints"  # a refused job leaves no record
    r"|error: QOSMax|^slurm_suspend|^$"  # second lines of errors
)
# Rewritten on both sides before they are compared.
MASKS = [
    (r"\d{4}-\d\d-\d\dT[\d:]{8}|^\w{3} \w{3} \d\d [\d:]{8} \d{4}$", "DATE"),
    (r"QOSMaxJobsPerUserLim(it)?|\bLimit *", "Limit"),  # `mete why` names the rule
    (r",gres/gpu:a100=2 ?", ""),  # GPUs are counted without their type
    (r"(?<= R) +\d:\d\d|(?<=RUNNING) +\d:\d\d|(?<= CD) +\d:\d\d|(?<= F) +\d:\d\d", " ELAPSED"),
    (r"(?<=\|R\|None\|)[\d:]+(\|[^|]*\|)[-\d:]+", r"ELAPSED\1LEFT"),
    (r"(?<=\|R\|None\|)[\d:]+(?=\|UNL)", "ELAPSED"),
    (r"[12]:(8|16):1", "SHAPE"),  # sockets are not modelled
    (r" +SHAPE", " SHAPE"),
    (r"(?<=bad fan) +(root +DATE|Unknown +Unknown) +", " "),  # nor who drained a node, and when
    (r"--tiem=5", "--tiem"),  # an unknown option is named without its value
    (r"(?<=NONE 1 \(null\)) .*", ""),  # another user's directory is private
    # A waiting --exclusive job shows the whole nodes that it will be given.
    (r"\|3\|48\|", "|3|4|"),
    (r"cpu=48,mem=187.50G,node=3,billing=118", "cpu=4,mem=18G,node=3,billing=10"),
    (r"NumNodes=3 NumCPUs=48", "NumNodes=3 NumCPUs=4"),
    (r"\(unfulfilled\)", ""),  # a dependency is shown as it was written
    (r"(1004_3 .*) n\d$", r"\1"),  # mete fills n1 first
    (r" +$", ""),
]
# Of records, the keys that are compared; the rest differ by machine, or are not printed.
KEYS = """JobId ArrayJobId ArrayTaskId ArrayTaskThrottle JobName Nice Account QOS JobState Reason
    Dependency Requeue Restarts BatchFlag Partition NumCPUs NumTasks CPUs/Task MinMemoryNode
    MinMemoryCPU Features OverSubscribe Command WorkDir StdErr StdIn StdOut NodeName CPUAlloc CPUTot
    Gres RealMemory AllocMem State Partitions PartitionName Default DefaultTime MaxTime Nodes
    TotalCPUs TotalNodes""".split()
# These describe Slurm's own daemons, or are set only in srun's tasks.
NO_VARIABLE = re.compile(r"SLURM_(CONF|NODE_ALIASES|PRIO_PROCESS|TASK_PID|TOPOLOGY|WORKING)")
OWN_VALUE = re.compile(r"_(CLUSTER_NAME|GID|UID|HOST|NODENAME|NODELIST|JOB_?ID)$")


def recorded_commands():
    pattern = r"^\$ \[(\w+)\] (.*)\n((?:(?:out|err)\|.*\n)*)exit (\d+)$"
    for found in re.finditer(pattern, (RECORDED / "transcript.txt").read_text(), re.MULTILINE):
        lines = found[3].splitlines()
        streams = [[line[4:] for line in lines if line[:3] == name] for name in ("out", "err")]
        yield found[1], found[2], *streams, int(found[4])


def masked(lines, *more):
    kept = [line for line in lines if not ABSENT.search(line)]
    for pattern, replacement in [*MASKS, *more]:
        kept = [re.sub(pattern, replacement, line) for line in kept]
    return kept


def pairs(lines):
    return dict(word.split("=", 1) for line in lines for word in line.split() if "=" in word)


def compare_output(command, ours, theirs):
    if command == "cat env.txt":
        for name, value in pairs(theirs).items():
            assert NO_VARIABLE.match(name) or OWN_VALUE.search(name) or pairs(ours)[name] == value
            assert NO_VARIABLE.match(name) or name in pairs(ours)
    elif re.match(r"scontrol (-o )?show (job|node|partition)", command):
        ours, theirs = masked(ours), masked(theirs)
        assert [pairs(ours).get(key) for key in KEYS] == [pairs(theirs).get(key) for key in KEYS]
    elif command.startswith("squeue") and " -S " not in command:
        # Equal priorities go by arrival, and estimated starts are the engine's own.
        more = [(r"( +(DATE|N/A))+ +", " ")]
        assert masked(ours[:1], *more) == masked(theirs[:1], *more) or " -h" in command
        assert sorted(masked(ours, *more)) == sorted(masked(theirs, *more))
    else:
        assert masked(ours) == masked(theirs)


class Numbering:
    """Slurm gave out ids from 1001, to refused jobs too, and to tasks only as they started."""

    def __init__(self):
        self.ours = {}

    def learn(self, our_output, their_lines):
        if not (their_lines and re.fullmatch(r"(Submitted batch job )?\d+", their_lines[0])):
            return
        ours, theirs = int(our_output.split()[-1]), int(their_lines[0].split()[-1])
        self.ours[theirs] = ours
        if theirs == 1004:
            self.ours.update({1006: ours + 1, 1007: ours + 2})

    def to_ours(self, line):
        return re.sub(r"\b10\d\d(?=\b|_)", lambda id: str(self.ours[int(id[0])]), line)

    def to_theirs(self, text):
        theirs = {str(ours): str(theirs) for theirs, ours in self.ours.items()}
        return re.sub(r"\b50\d\d(?=\b|_)", lambda id: theirs.get(id[0], id[0]), text)


def as_recorded(text, names, folder):
    """With the recording's users, whose names are shorter than a column, and its folder."""
    for recorded, name in names.items():
        text = text.replace(name, recorded)
    # Cut to a column, the names may be alike; only dave's job is in partition gpu.
    text = re.sub(rf"( gpu +wrap ){names['dave'][:8]}", r"\1    dave", text)
    text = text.replace(names["alice"][:8], "   alice")
    return text.replace(str(folder), "/srv/jobs").splitlines()


def skip_to_ids_of_four_digits(scheduler):
    scheduler.stop()
    scheduler.sql(
        "INSERT INTO jobs (id, submission_id, task, uid, gid, user, request, state, submit_s,"
        " end_s, hold) VALUES (5000, 5000, -1, 0, 0, 'root', '{}', 'CANCELLED', 1, 1, 0)"
    )
    scheduler.restart()


def test_the_transcript(idle_scheduler, users):
    names = dict(zip(["alice", "dave", "judy"], users))
    policy = re.sub("alice|dave", lambda name: names[name[0]], POLICY)
    slurm = Slurm(idle_scheduler.start(policy))
    shutil.copytree(RECORDED, slurm.work, dirs_exist_ok=True, copy_function=shutil.copyfile)
    slurm.work.chmod(0o1777)
    skip_to_ids_of_four_digits(idle_scheduler)
    ids = Numbering()
    faults = []
    for user, command, out, err, status in recorded_commands():
        if command == "sleep 3":
            eventually(lambda: not slurm("squeue -h -t CG"))
            continue
        line = re.sub("alice|dave", lambda name: names[name[0]], INSTEAD.get(command, command))
        done = slurm.run(ids.to_ours(line), user=names.get(user), status=None)
        also = slurm(AFTERWARDS[command], user=names[user]) if command in AFTERWARDS else ""
        ids.learn(done.stdout + also, out if command.startswith("sbatch") else [])
        ours = as_recorded(ids.to_theirs(done.stdout), names, slurm.work)
        said = as_recorded(ids.to_theirs(done.stderr), names, slurm.work)
        try:
            if command in OTHERWISE:
                assert done.returncode == OTHERWISE[command][0]
                assert OTHERWISE[command][1] in done.stderr
                continue
            assert done.returncode == status
            # sbatch first explains a refusal in mete's words.
            assert masked(said[1:] if command.startswith("sbatch") else said) == masked(err)
            compare_output(command, ours, out)
        except AssertionError as fault:
            faults.append(command)
            print(f"$ {command}\n{str(fault)[:700]}\n{done.stderr}", file=sys.stderr)
    assert faults == []
