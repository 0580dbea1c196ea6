# A scenario for `mete forecast`: AI users join a cluster of classical batch users.
# The machine and its figures are invented. docs/models.md describes every key.

days: 91
seeds: 5            # each gives other jobs; the report has the range between them
feedback: false     # true: users wait for a batch to end before they submit the next

# The future machine and its rules: a policy, written here or named (`policy: site.yaml`).
policy:
  extends: fair
  timezone: UTC
  nodes:
    - {names: "cpu[001-096]", cores: 64, memory: 256G}
    - {names: "gpu[01-24]", cores: 64, memory: 512G, gpus: 4}
  partitions:
    batch: {whole_nodes: true, max_time: 24h}   # all nodes, so it spills onto those with GPUs
    gpu: {nodes: "gpu[01-24]", max_time: 48h}   # jobs share these nodes
  qos:
    interactive: {boost: 0}                     # raise it to put sessions first
  scheduling: {bookings: 4}

communities:
  classical:
    model: classical    # built in; or a file from `mete model fit`, such as today.model
    users: 60
    load: 55%           # of the partition's CPUs, today
    growth: 1.2         # by the time that the machine is there
    partition: batch
  ai:
    model: ai           # built in: single GPUs, sweeps, training runs and interactive sessions
    users: 30
    load: 40%           # of the partition's GPUs
    growth: 1.5
    # accuracy: 0.9     # were they to use 90% of each time limit
    partition: gpu
    interactive: {qos: interactive}
