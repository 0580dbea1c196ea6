# The site of cost-billing.yaml when it billed CPUs alone.
#
# A job that blocked a node with its GPUs or its memory, on two CPUs, cost almost nothing, so its
# owner stayed first in line. Compare the order of jobs 3 and 4 under the two policies:
#
#   mete simulate --policy examples/cost-billing-before.yaml --schedule - examples/cost-billing.csv

extends: cost-billing.yaml

partitions:  # maps merge, so nodes and access lists stay as they are
  cpu-opteron: {rates: {cpu: 1}}
  cpu-epyc: {rates: {cpu: 1}}
  gpu-k10: {rates: {cpu: 1}}
  gpu-titan: {rates: {cpu: 1}}
  gpu-k40c: {rates: {cpu: 1}}
  gpu-v100s: {rates: {cpu: 1}}

billing: {price: null}  # `null` removes a key

limits:  # these join the inherited ones, and replace one of the same name
  - {name: trained, per: user, where: {account: trained}, cpus: 450, memory: 2T}
  - {name: untrained, per: user, where: {account: untrained}, cpus: 26}  # ours, not the site's

priority:
  weights: {fairshare: 50000, age: 30000, qos: 10000}
  max_age: 30d

fairshare: {window: 14d}
