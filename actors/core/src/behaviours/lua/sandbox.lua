-- Makes a script's globals. Three things must hold of all that is in them:
--
-- * It reaches nothing outside the script.
-- * It is paid for. The meter counts only Lua's own instructions, so a function of C that can take long is charged for
--   first, or is written here in Lua.
-- * It gives the same result on every run, so no address and no order of hashes may show.

---@type fun(instructions: number), fun(failure: any): string?, fun(t: table): any[], fun(a: number, b: number): number
local charge, judge, keys, pow = ...

local error, getmetatable, pcall, rawget, select = error, getmetatable, pcall, rawget, select
local setmetatable, tonumber, tostring, type = setmetatable, tonumber, tostring, type
local find, format, gmatch, match, rep, sub =
  string.find, string.format, string.gmatch, string.match, string.rep, string.sub
local pack, rawequal, rawset, unpack = table.pack, rawequal, rawset, table.unpack

-- So many bytes copied, or steps of a pattern, cost one instruction.
local BULK = 64

local env = { math = math, string = string, table = table, utf8 = utf8 }
for name in gmatch("assert error getmetatable ipairs rawequal rawget rawlen rawset select tonumber type", "%a+") do
  env[name] = _G[name]
end
env._G, env._VERSION, string.dump = env, _VERSION, nil -- luacheck: ignore 122

---A failure for being past a limit goes on up, however often it is caught.
---@param ok boolean
---@return boolean, any ...
local function settle(ok, ...)
  if ok then return true, ... end
  return false, judge((...)) or (...)
end

---@param f function
---@return boolean, any ...
function env.pcall(f, ...) return settle(pcall(f, ...)) end

---The handler runs after the stack has been unwound. Before that, the meter may be off.
---@param f function
---@param handler fun(failure: any): any
---@return boolean, any ...
function env.xpcall(f, handler, ...)
  local results = pack(settle(pcall(f, ...)))
  if results[1] then return unpack(results, 1, results.n) end
  return false, handler(results[2])
end

-- A script's `a ^ b` is run as `a ^ power ^ b`: see `maths.rs`. The first step keeps `b`, and the second uses it.
local power, exponent = {}, nil

---@param base any
---@param right any
---@return any
local function raise(base, right)
  if rawequal(base, power) then
    exponent = right
    return power
  end
  local a, b = tonumber(base), tonumber(exponent)
  if a and b then return pow(a, b) end
  local meta = type(exponent) == "table" and getmetatable(exponent)
  if meta and meta.__pow then return meta.__pow(base, exponent) end
  error("attempt to perform arithmetic on a " .. type(a and exponent or base) .. " value", 2)
end
setmetatable(power, { __pow = raise, __metatable = false })

-- The `__pow` functions that are given the real exponent in place of `power`.
local adapted = setmetatable({}, { __mode = "k" })

---@param meta table
local function adapt_pow(meta)
  local own = rawget(meta, "__pow")
  if own == nil or adapted[own] then return end
  local function adapter(base, right)
    if rawequal(right, power) then return own(base, exponent) end
    return own(base, right)
  end
  adapted[adapter] = true
  rawset(meta, "__pow", adapter)
end

---The meter is off in a finaliser, and what is weak goes at no fixed time.
---@param t table
---@param meta table?
---@return table
function env.setmetatable(t, meta)
  if type(meta) == "table" and (rawget(meta, "__gc") ~= nil or rawget(meta, "__mode") ~= nil) then
    error("__gc and __mode are not allowed", 2)
  end
  if type(meta) == "table" then adapt_pow(meta) end
  return setmetatable(t, meta)
end

---@param t table
---@return function, table
function env.pairs(t)
  if type(t) ~= "table" then error("bad argument #1 to 'pairs' (table expected, got " .. type(t) .. ")", 2) end
  local order, place = keys(t), 0
  return function()
    repeat place = place + 1 until order[place] == nil or rawget(t, order[place]) ~= nil
    if order[place] ~= nil then return order[place], rawget(t, order[place]) end
  end, t
end

---@param t table
---@param last any
---@return any, any
function env.next(t, last)
  local is_next = last == nil
  for key, value in env.pairs(t) do
    if is_next then return key, value end
    is_next = key == last
  end
  return nil
end

---@param value any
---@return string
local function describe(value)
  local kind, meta = type(value), getmetatable(value)
  if (kind == "table" or kind == "function") and not (type(meta) == "table" and rawget(meta, "__tostring")) then
    return kind
  end
  return tostring(value)
end
env.tostring = describe

-- luacheck: push ignore 122

---@param template string
---@return string
function string.format(template, ...)
  local values = pack(...)
  for place = 1, values.n do
    if type(values[place]) == "table" or type(values[place]) == "function" then
      values[place] = describe(values[place])
    end
  end
  for conversion in gmatch(template, "%%[-+ #%d.]?[%d.]?[%d.]?[%d.]?[%d.]?[%d.]?(.)") do
    if conversion == "p" then error("%p is not allowed", 2) end
  end
  return format(template, unpack(values, 1, values.n))
end

---@param text string
---@param count integer
---@param separator string?
---@return string
function string.rep(text, count, separator)
  if text == "" and (separator or "") == "" then return "" end
  local whole = rep(text, count, separator)
  charge(#whole / BULK)
  return whole
end

---The most steps that a pattern can take: each repeat may try every length of the longest run of its class.
---@param text string
---@param pattern string
---@return number
local function steps(text, pattern)
  local most, at = (sub(pattern, 1, 1) == "^" and 1.0 or #text + 1.0) * #pattern, 1
  while at <= #pattern do
    local class = match(pattern, "^%%b..", at) or match(pattern, "^%%.", at) or sub(pattern, at, at)
    if class == "[" then
      local last = at + (sub(pattern, at + 1, at + 1) == "^" and 2 or 1)
      repeat last = last + (sub(pattern, last, last) == "%" and 2 or 1)
      until last > #pattern or sub(pattern, last, last) == "]"
      class = sub(pattern, at, last)
    end
    at = at + #class
    local suffix = class ~= "(" and class ~= ")" and match(pattern, "^[*+?-]", at)
    if find(class, "^%%[b%d]") then
      most = most * (#text + 1)
    elseif suffix then
      local longest = 1
      for run in gmatch(suffix == "?" and "" or text, class .. "+") do
        if #run > longest then longest = #run end
      end
      most, at = most * (longest + 1), at + 1
    end
  end
  return most
end

for name in gmatch("find gmatch gsub match", "%a+") do
  local search = string[name]
  string[name] = function(text, pattern, ...)
    text, pattern = text .. "", pattern .. ""
    local _, is_plain = ...
    charge((name == "find" and is_plain and #text * #pattern or steps(text, pattern)) / BULK)
    return search(text, pattern, ...)
  end
end

---@param from table
---@param first integer
---@param last integer
---@param at integer
---@param to table?
---@return table
local function move(from, first, last, at, to)
  to = to or from
  local start, finish, step = 0, last - first, 1
  if at > first then start, finish, step = finish, start, -1 end
  for offset = start, finish, step do to[at + offset] = from[first + offset] end
  return to
end
table.move = move

---@param list table
function table.insert(list, ...)
  local count, at, value = #list, ...
  if select("#", ...) == 1 then at, value = count + 1, at end
  if at < 1 or at > count + 1 then error("bad argument #2 to 'insert' (position out of bounds)", 2) end
  move(list, at, count, at + 1)[at] = value
end

---@param list table
---@param at integer?
---@return any
function table.remove(list, at)
  local count = #list
  local value = list[at or count]
  if at and (at < 1 or at > count) then return value end
  move(list, (at or count) + 1, count, at or count)[count] = nil
  return value
end

---A stable merge. Lua's own sort takes its pivots from the clock.
---@param list table
---@param less (fun(a: any, b: any): boolean)?
function table.sort(list, less)
  less = less or function(a, b) return a < b end
  local count, width = #list, 1
  while width < count do
    for first = 1, count - width, 2 * width do
      local left, taken, right, at = move(list, first, first + width - 1, 1, {}), 1, first + width, first
      while taken <= width do
        if right <= count and right < first + 2 * width and less(list[right], left[taken]) then
          list[at], right = list[right], right + 1
        else
          list[at], taken = left[taken], taken + 1
        end
        at = at + 1
      end
    end
    width = 2 * width
  end
end

-- luacheck: pop

return env, power
