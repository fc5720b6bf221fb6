-- One of three bells. Rung in the right order, they open the arch.
-- Each sets the flag `options.sets` if `options.after` is set, and otherwise clears all that have been.

local OPEN, STEPS = "the song of the bells", { "bell: deep", "bell: high" }

function init()
  objects.show("veil", flags.get(OPEN))
end

---@param degrees number
function swing(degrees)
  objects.move(id, { rotation = { degrees, 0, 0 }, seconds = 0.35 })
  if degrees ~= 0 then after(0.35, "swing", math.abs(degrees) > 5 and -0.55 * degrees or 0) end
end

---@param visitor integer
function interact(visitor)
  sound.play("ring")
  swing(24)
  local is_right = options.after == nil or flags.get(options.after)
  for _, step in ipairs(STEPS) do flags.set(step, false) end
  if flags.get(OPEN) or not is_right then return end

  flags.set(options.sets)
  if options.sets == OPEN then
    objects.show("veil")
    ui.text(visitor, "The arch has woken.")
  end
end
