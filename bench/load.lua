-- Sends the request that job.lua describes, and counts right and wrong replies.
local job = dofile("job.lua")
local sent, worker = 0, nil
right, wrong = 0, 0

function setup(thread) worker = thread end

function request()
  sent = sent + 1
  local headers = job.headers[sent % #job.headers + 1]
  if not job.body then return wrk.format("GET", nil, headers) end
  return wrk.format("POST", nil, headers, (job.body:gsub('"@"', sent)))
end

function response(status, _, body)
  if status == 200 and body:find(job.proof, 1, true) then right = right + 1 else wrong = wrong + 1 end
end

function done(summary)
  print(worker:get("right") .. " " .. worker:get("wrong") + summary.errors.timeout)
end
