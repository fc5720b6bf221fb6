-- Adds to a script's globals all that docs/lua.md lists, and returns the function that runs its callbacks.

---@class Kept
---@field state table
---@field seed integer
---@field timers {ticks: integer, name: string, value: any}[]
---@field phase string?

---@type table, string, table, Kept?
local env, object, options, earlier = ...

local error, ipairs, select, type = error, ipairs, select, type
local concat, describe, floor, remove = table.concat, env.tostring, math.floor, table.remove

local TICKS_PER_SECOND, MOST_TIMERS = 60, 64

---@type Kept
local kept = earlier or { state = {}, seed = 0, timers = {} }
---The host, while a callback runs.
---@type (fun(request: table): any)?
local host
---The callbacks of each state of the machine, and its first.
---@type table<string, table<string, function>>, string?
local phases, first_phase = {}, nil

env.id, env.options, env.state = object, options, kept.state

---@param name string
---@return fun(...): any
local function request(name)
  return function(...)
    if not host then error(name .. " works only inside a callback, such as init", 2) end
    return (host({ name, ... }))
  end
end

for group, names in pairs({
  objects = "exists get find spawn move rotate push show tint spin play",
  flags = "get set",
  world = "cast time visitors",
  input = "of",
  sound = "play stop",
  ui = "text window",
  story = "say show",
}) do
  env[group] = {}
  for name in names:gmatch("%a+") do env[group][name] = request(group .. "." .. name) end
end

---A switch that is left out is on, and one that is given as nil is off.
---@param set fun(name: string, is_on: boolean)
---@return fun(name: string, ...: any)
local function switch(set)
  return function(name, ...) set(name, select("#", ...) == 0 or not not ...) end
end
env.flags.set, env.objects.show = switch(env.flags.set), switch(env.objects.show)

local show = env.objects.show
---@param id string
function env.objects.remove(id) show(id, false) end

local prompt, report = request("prompt"), request("report")
env.ui.prompt, env.report = prompt, report

function env.print(...)
  local words = { ... }
  for place = 1, select("#", ...) do words[place] = describe(words[place]) end
  report(concat(words, "\t"))
end

---SplitMix64. Each object's script begins with a seed of its own.
---@param low integer?
---@param high integer?
---@return number
function env.math.random(low, high)
  kept.seed = kept.seed + 0x9e3779b97f4a7c15
  local bits = (kept.seed ~ (kept.seed >> 30)) * 0xbf58476d1ce4e5b9
  bits = (bits ~ (bits >> 27)) * 0x94d049bb133111eb
  local share = ((bits ~ (bits >> 31)) >> 11) / (1 << 53)
  if not low then return share end
  if not high then low, high = 1, low end
  if low > high then error("bad argument to 'random' (interval is empty)", 2) end
  return low + floor(share * (high - low + 1))
end

---@param seed number?
function env.math.randomseed(seed) kept.seed = floor(seed or 0) end

for place = 1, earlier and 0 or #object do kept.seed = 31 * kept.seed + object:byte(place) end

---A function is named rather than passed, so that a timer can be kept like the rest of the state.
---@param seconds number
---@param name string
---@param value any
function env.after(seconds, name, value)
  if type(name) ~= "string" then error("after takes the name of a global function, as in after(2, \"close\")", 2) end
  if #kept.timers == MOST_TIMERS then error("a script may have " .. MOST_TIMERS .. " timers", 2) end
  kept.timers[#kept.timers + 1] = { ticks = floor(seconds * TICKS_PER_SECOND + 0.5), name = name, value = value }
end

---@param callbacks table?
---@param name string
---@return boolean is_defined
local function run(callbacks, name, ...)
  local callback = callbacks and callbacks[name]
  if callback then callback(...) end
  return callback ~= nil
end

env.machine = {}

---@param first string
---@param states table<string, table<string, function>>
function env.machine.define(first, states) first_phase, phases = first, states end

---@return string?
function env.machine.current() return kept.phase end

---@param name string
local function go(name)
  if not phases[name] then error("the machine has no state " .. describe(name), 2) end
  run(phases[kept.phase], "finish")
  kept.phase = name
  run(phases[name], "begin")
end
env.machine.go = go

---@return boolean has_any
local function count_down()
  local has_any, due = #kept.timers > 0, {}
  for place = #kept.timers, 1, -1 do
    local timer = kept.timers[place]
    timer.ticks = timer.ticks - 1
    if timer.ticks <= 0 then due[#due + 1] = remove(kept.timers, place) end
  end
  for place = #due, 1, -1 do
    local timer = due[place]
    if not run(env, timer.name, timer.value) then error("a timer names no function: " .. timer.name, 0) end
  end
  return has_any
end

---A script that could do nothing with an interaction offers none.
local function begin()
  local is_usable = env.interact ~= nil
  for _, callbacks in pairs(phases) do is_usable = is_usable or callbacks.interact ~= nil end
  prompt(not is_usable and "" or nil)
  run(env, "init")
  if first_phase and not phases[kept.phase] then go(first_phase) end
end

---@param new_host fun(request: table): any
---@param name string
---@return Kept? kept unless nothing has run
return function(new_host, name, ...)
  host = new_host
  local has_run = name == "init" or (name == "tick" and count_down())
  if name == "init" then
    begin()
  else
    for _, callbacks in ipairs({ env, phases[kept.phase] }) do
      if name == "tick" then
        has_run = run(callbacks, name, 1 / TICKS_PER_SECOND) or has_run
      else
        has_run = run(callbacks, name, ...) or has_run
      end
    end
  end
  host, kept.state = nil, env.state
  return has_run and kept or nil
end
