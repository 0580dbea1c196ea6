# A policy that Slurm can hold in full, on the nodes of the Slurm testbed.
nodes:
  - {names: "n[1-3]", cores: 8, memory: 32000M, features: [plain]}
  - {names: g1, cores: 8, memory: 64000M, gpus: 4, weight: 10}
licenses: {solver: 2}
partitions:
  batch: {default: true, max_time: 5h, default_memory_per_cpu: 1G, priority: 1}
  paid:
    nodes: "n[1-2],g1"
    default_time: 1h
    default_memory_per_cpu: 2G
    min_cpus: 2
    max_cpus: 8
    priority: 3
    require: {accounts: [science]}
    rates: {cpu: 2, memory: 0.25, gpu: 8, solver: 1}
  all: {nodes: n3, whole_nodes: true}
qos:
  high: {priority: 10, usage_factor: 2, preempts: [low], allow: {users: [ada], accounts: [music]}}
  low: {flags: [no_booking], on_preempt: cancel, grace: 30s}
accounts:
  root: {shares: parent, users: [root]}  # as every Slurm has
  science: {shares: 3, coordinators: [ada]}
  optics: {parent: science, users: {ada: 2, bob: 1, cy: parent}}
  music: {users: [ada, bob], default_qos: low}
default_accounts: {bob: music}
operators: {users: [cy]}
billing: {combine: max}
limits:
  - {name: high, per: user, where: {qos: high}, cpus: 12}
  - {name: science, per: all, where: {account: science}, cpus: 24, solver: 1}
  - {name: paid, per: user, where: {partition: paid}, running_jobs: 2}
  - {name: bob, where: {user: bob}, time: 2h}
  - {name: thin, per: job_node, where: {qos: low}, gpus: 1}
  - {name: closed, where: {partition: all, qos: high}, cpus: 0}
priority: {weights: {fairshare: 10000, age: 1000, qos: 2000, partition: 500}, max_age: 1d}
fairshare: {half_life: 1d}
scheduling: {bookings: 2}
