-- Each use lets out a hypersphere, which flies off along W as well as across the floor.

function interact()
  local all = objects.find("drop")
  if #all == 12 then objects.remove(all[math.random(#all)]) end
  local function aside() return 3 * math.random() - 1.5 end
  objects.push(objects.spawn("drop"), { aside(), 6, aside(), aside() / 6 })
end
