-- Every job waits for the licence "gate", which mete's reservation keeps unavailable.
-- mete, as root, starts a job by taking that licence away, and gives it back once the job runs.
local PENDING = 0
local TRY_AGAIN_LATER = 2020 -- ESLURM_TRANSITION_STATE_NO_UPDATE, which Lua has no name for
local MOST_EDITS_KEPT = 100000
local site_submit, site_modify = slurm_job_submit, slurm_job_modify

-- When each job or array was last edited. Any may have been until `forgotten_at`.
local edited_at, edits_kept, forgotten_at = {}, 0, os.time()

local function key_of(job)
  return (job.array_job_id or 0) > 0 and job.array_job_id or job.job_id
end

local function note_edit(job)
  if edits_kept == MOST_EDITS_KEPT then edited_at, edits_kept, forgotten_at = {}, 0, os.time() end
  if not edited_at[key_of(job)] then edits_kept = edits_kept + 1 end
  edited_at[key_of(job)] = os.time()
end

-- A start says when mete read the job, and is refused if the job may have changed since.
local function check_start(request, job)
  local comment, read_at = string.match(request.admin_comment or "", "^(mete: .*) as read at (%d+)$")
  if not comment then return slurm.SUCCESS end
  if tonumber(read_at) <= (edited_at[key_of(job)] or forgotten_at) then return TRY_AGAIN_LATER end
  request.admin_comment = comment
  return slurm.SUCCESS
end

local function with_gate(licenses, gate)
  local kept = {}
  for item in string.gmatch(licenses or "", "[^,;]+") do
    if string.match(item, "^[^:*=]*") ~= "gate" then kept[#kept + 1] = item end
  end
  kept[#kept + 1] = gate
  return table.concat(kept, ",")
end

-- Slurm cannot join "a or b" to a third licence, so the job keeps the first.
local function first_of(choice)
  return string.match(choice or "", "^([^,;| ]+)|[^,; ]+$")
end

-- For a job with a list of partitions and no time limit, squeue shows the MaxTime of any of them.
local function time_mark(request)
  local has_list = string.find(request.partition or "", ",")
  return has_list and (request.time_limit or slurm.NO_VAL) == slurm.NO_VAL and "; no time named" or ""
end

-- The count tells mete of an edit: 2 for any, and 3 once the licences were changed.
local function gate_after_edit(request, job)
  local had_new = string.find("," .. (job.licenses or ""), ",gate:3$")
  return (request.licenses or had_new) and "gate:3" or "gate:2"
end

-- The site's function goes first, so that it cannot undo the gate. Before 25.11 Slurm accepts a job
-- whose script has failed, so an error is held back until the gate is in place.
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
    local first = first_of(request.licenses)
    local marks = time_mark(request) .. (first and "; licences " .. request.licenses or "")
    if marks ~= "" then request.admin_comment = "mete: waits" .. marks end
    request.licenses = with_gate(first or request.licenses, "gate")
  end
  -- The trial job of `mete slurm-setup --check`.
  if request.name == "mete-gate-check" then slurm.log_user("the gate is in place, and sees edits") end
  return pass_on(ok, verdict)
end

function slurm_job_modify(request, job, partitions, uid)
  -- A site's rules for edits must not keep mete from starting or annotating a job.
  if uid == 0 and (request.licenses or request.admin_comment) then
    return check_start(request, job)
  end
  note_edit(job)
  local ok, verdict = ask_site(site_modify, request, job, partitions, uid)
  -- Any change that a user makes to a waiting job sends it back to mete. A running job keeps the
  -- gate, for the case that it is requeued.
  local waits = job.job_state % 256 == PENDING
  if uid ~= 0 and (waits or request.licenses) and (job.het_job_offset or 0) == 0 then
    if first_of(request.licenses) then
      slurm.log_user("%s", "a choice of licences can be given only at submission")
      return slurm.ESLURM_INVALID_LICENSES
    end
    request.licenses = with_gate(request.licenses or job.licenses, gate_after_edit(request, job))
  end
  return pass_on(ok, verdict)
end
