-- Every job waits for the licence "gate", which mete's reservation keeps unavailable.
-- mete, as root, starts a job by taking that licence away.
local PENDING = 0
local site_submit, site_modify = slurm_job_submit, slurm_job_modify

local function with_gate(licenses)
  local kept = {}
  for item in string.gmatch(licenses or "", "[^,;]+") do
    if string.match(item, "^[^:*=]*") ~= "gate" then kept[#kept + 1] = item end
  end
  kept[#kept + 1] = "gate"
  return table.concat(kept, ",")
end

-- The site's function goes first, so that it cannot undo the gate. Slurm may accept a job whose
-- script has failed, so an error is held back until the gate is in place.
local function ask_site(hook, ...)
  if not hook then return true, slurm.SUCCESS end
  return pcall(hook, ...)
end

local function pass_on(ok, verdict)
  if not ok then error(verdict, 0) end
  return verdict or slurm.SUCCESS
end

function slurm_job_submit(request, partitions, uid)
  local ok, verdict = ask_site(site_submit, request, partitions, uid)
  -- Only the first component of a heterogeneous job may ask for licences.
  local part = request.het_job_offset
  if part == nil or part == 0 or part >= slurm.NO_VAL then
    request.licenses = with_gate(request.licenses)
  end
  -- The trial job of `mete slurm-setup --check`.
  if request.name == "mete-gate-check" then slurm.log_user("the gate is in place") end
  return pass_on(ok, verdict)
end

function slurm_job_modify(request, job, partitions, uid)
  -- A site's rules for edits must not keep mete from starting or annotating a job.
  if uid == 0 and (request.licenses or request.admin_comment) then
    return slurm.SUCCESS
  end
  local ok, verdict = ask_site(site_modify, request, job, partitions, uid)
  -- Any change that a user makes to a waiting job sends it back to mete.
  if uid ~= 0 and job.job_state % 256 == PENDING and (job.het_job_offset or 0) == 0 then
    request.licenses = with_gate(request.licenses or job.licenses)
  end
  return pass_on(ok, verdict)
end
