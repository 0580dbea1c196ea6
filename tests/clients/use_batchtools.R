# Maps a function with batchtools' own Slurm template, then kills a job, and prints the results.
library(batchtools)
options(batchtools.verbose = FALSE, batchtools.progress = FALSE)

registry <- makeRegistry("registry", conf.file = NA)
registry$cluster.functions <- makeClusterFunctionsSlurm("slurm-simple", scheduler.latency = 0.1,
                                                        fs.latency = 1)
resources <- list(walltime = 600, memory = 500, ncpus = 1)
invisible(batchMap(function(n) switch(n, 1, 4, stop("broken"), Sys.sleep(600)), 1:4))

invisible(submitJobs(data.frame(job.id = 1:3, chunk = 1), c(resources, chunks.as.arrayjobs = TRUE)))
cat(suppressWarnings(waitForJobs(1:3, sleep = 0.2)), unlist(reduceResultsList(findDone())), "\n")
cat(findErrors()$job.id, "\n")

invisible(submitJobs(4, resources))
while (nrow(findRunning()) == 0) Sys.sleep(0.2)
cat(killJobs(4)$killed, "\n")
