## Opening a world

product = Enfilade
stage-fetch = Fetching
stage-decode = Reading splats
stage-level = Finding which way is up
stage-colliders = Building floors and walls
stage-warmup = Drawing the first frame
stage-ready = Ready
percent = { $percent }%
drop-here = Drop it here to walk in it
could-not-open = Could not be opened · { $code }
try-again = Try again
stay-here = Stay here
open-another = Open another world
already-opening = Another world is still being prepared
cancel = Cancel
open = Open

## Passages

where-to = Where to?
door-loading = { $place } is not ready yet
door-failed = { $place } could not be loaded
door-shut = This way is shut
why-loading = Loading, { $percent }%
why-failed = Failed: try again
why-waypoint = First find { $waypoint } ({ $place })
why-flag = It needs “{ $flag }”
why-cooldown = Wait a moment, then step in again
why-locked = You have not found that waypoint yet
why-unknown = It leads nowhere
waypoint-unlocked = Waypoint found: { $waypoint }
waypoint-hint = Come back to it from the menu
respawned = You left the capture, and were brought back
paused = Paused. Press P to go on.
quarantined = { $place } kept failing, and has been shut
report-is-in = For a bug report: { $file }
not-saved = That could not be saved for next time

## The menu

menu-paused = Paused
menu-places = Places
menu-worlds = Worlds
menu-settings = Settings
menu-resume = Resume
menu-layers = In this world
menu-waypoints = Waypoints
you-are-here = You are here
locked = Locked
waypoints-left = { $count ->
    [0] There are none here.
    [one] One is still to be found.
   *[other] { $count } are still to be found.
}
menu-address = The path or URL of a capture, a space or a world
menu-recent = Recent worlds
menu-demo = The Enfilade
built-in = Built in
settings-graphics = Graphics
settings-fov = Field of view, in degrees
settings-render-scale = Resolution
settings-pixel-ratio = Greatest pixel ratio
settings-governor = Lower detail to stay smooth
settings-vsync = Wait for the display (vsync)
settings-reveal = Reveal a world with a wave
settings-controls = Controls
settings-sensitivity = Mouse sensitivity
settings-run = How much faster running is
settings-invert = Invert the mouse up and down
settings-language = Language

## Modes, keys and hints. A space parts one key from the next.

mode-walk = Walk
mode-fly = Fly
mode-orbit = Orbit
panel-adjust = Up and scale
panel-menu = Menu
panel-help = Help
key-move = W A S D
key-arrows = Arrows
key-click = Click
key-drag = Drag
key-right-drag = Right-drag
key-wheel = Wheel
key-shift = Shift
key-space = Space
key-escape = Esc
hint-turn = turn
hint-zoom = zoom
hint-pan = pan
hint-move = move
hint-look = look about
hint-menu = menu
help-getting-about = Getting about
help-move = Move
help-arrows = Move and turn
help-look = Look with the mouse
help-run = Run
help-jump = Jump, or fly up
help-down = Fly down
help-fly = Fly, or land
help-orbit = Orbit, or go back in
help-spawn = Back to the start
help-choose = Take a choice
help-the-rest = Everything else
help-menu = Menu, or close
help-pointer = Free the mouse
help-help = This help
help-adjust = Correct up and scale
help-pause = Pause
help-debug = Debug overlay
help-full-screen = Full screen
help-quit = Quit
help-note = Keys go by position: W A S D is Z Q S D on AZERTY. Drop a file on the window to open it.

## Together

others-here = { $count ->
    [0] Nobody else is here
    [one] One other is here
   *[other] { $count } others are here
}
visitor-here = { $name } is here
visitor-gone = { $name } has left
guide-tag = { $name } · guide
follow-guide = Follow the guide
following = Following { $name }
following-hint = Take a step of your own to stop
no-guide = There is no guide to follow
only-guides-fly = Only a guide can fly here
point-at-nothing = There is nothing there to point at
points-elsewhere = { $name } points at something in { $place }
chat-hint = Say something, or type /help
console-hint = Type /help
chat-alone = Nobody is here to hear that. A command begins with /
chat-unsent = That was not sent: the server has been lost
chat-too-fast = That was not sent: wait a moment
session-lost = The server has been lost
session-lost-hint = Trying again. You will go on from where it last saw you
session-over = The visit is over
hint-talk = talk
hint-point = point
hint-follow = follow
help-together = Together
help-talk = Talk
help-point = Point at something
help-third-person = See yourself
help-console = Type a command

## The web page. The page reads these without an engine, so none has a variable or a second line.

page-scene = A 3D view. Walk and turn with the arrow keys, or choose a room in the menu.
page-starting = Starting
page-hint-touch = Drag to look around. Tap the floor to walk there.
page-hint-mouse = Drag to look around. Click the floor to walk there.
page-overview = See from outside
page-skip = Skip
page-copy-link = Copy a link to this view
page-link-copied = Link copied
page-link = A link to this view
page-mute = Mute the sound
page-full-screen = Full screen
page-rooms = Rooms
page-controls = Controls
page-joystick = Joystick
page-tilt = Look around by turning the phone
page-keys = Arrows or W A S D walk, E uses an object, and Space jumps.
page-chat = Chat
page-chat-hint = Say something
page-send = Send
page-point-hint = Press and hold anything to point it out to the others.
page-name = Your name
page-change = Change
page-token = Invitation
page-failed = Could not be opened
page-picture = Picture

## Correcting up and scale

adjust-up = Which way is up
adjust-tip = Tip
adjust-roll = Roll
adjust-scale = Scale
adjust-unit = m a unit
adjust-size = That makes it about { $width } by { $depth } m, and { $height } m high.
adjust-apply = Apply
adjust-reset = Start over
adjust-save = Save as a space
adjust-saved = Saved as { $file }. Open that file next time.
adjust-kept = The file that was there, with any doors that it had, is now { $file }.

## Questions about a capture

ask-up = Which way is up?
ask-up-hint = Click the picture that is upright. Your answer is remembered for this capture.
ask-up-other = None of them? Press U to turn it yourself.
ask-up-drawing = Drawing…
ask-up-no-picture = No picture
ask-scale = Is this person life size?
ask-scale-hint = Slide until they fit the place. Click the scene to stand them by a door or a table.
ask-scale-smaller = Smaller
ask-scale-larger = Larger
ask-scale-accept = That looks right
ask-dismiss = Not now

## The debug overlay

debug-title = Debug
debug-colliders = Colliders
debug-free-camera = Free camera
debug-frame = Frame
debug-frame-is = { $millis } ms, { $rate } a second
debug-splats = Splats
debug-splats-are = { $seen } of { $all }, at { $width }×{ $height }
debug-memory = Memory
debug-memory-is = { $resident } + { $working } MiB
debug-spaces = Spaces
debug-spaces-are = { $loaded } loaded of { $all }
debug-colliders-are = { $boxes } boxes, { $triangles } triangles
debug-feet = Feet
debug-facing = Facing
debug-grounded = { $yaw }°, on the ground
debug-airborne = { $yaw }°, in the air
debug-tick = Tick
debug-adapter = Adapter
actors-title = Actors
actors-queue = Queue
actors-mean = Mean
actors-slowest = Slowest
actors-restarts = Restarts
actors-hint = Click to crash an actor, or right-click to hang it

## Watching a log

replay-tick = tick { $tick }
replay-loading = Loading…
replay-speed = { $times }×
replay-visitor = Visitor
replay-next = Next visitor
key-pages = PgUp PgDn
key-ends = Home End
help-the-log = The log
help-play = Play, or pause
help-step = One tick back, or on
help-skip = Five seconds back, or on
help-ends = To the start, or the end

## Objects, sound and gamepads

verb-look = Look
verb-open = Open
verb-use = Use
verb-take = Take
verb-throw = Throw
close = Close
open-link = Open it in a browser
no-browser = No browser could be opened
reloaded = { $file } has been loaded again
hint-skip = skip
key-use = E
key-drop = Q
help-use = Use, take or throw
help-drop = Put down
menu-sound = Sound
sound-volume = Everything
sound-music = Music
sound-ambience = Ambience
sound-effects = Effects
sound-voice = Voices
settings-subtitles = Subtitles
subtitles-auto = As the interface
subtitles-off = None
debug-physics-scene = Physics test scene
help-gamepad = Gamepad
key-pad-sticks = Sticks
key-pad-run = LT
key-pad-confirm = A
key-pad-use = X
key-pad-back = B
key-pad-view = Y
key-pad-cross = D-pad
key-pad-menu = Start
help-sticks = Move and look
help-confirm = Jump, or take a choice
help-back = Put down, or close
help-cross = Move among choices

## Problems, by code

problem-E001 = The command line is wrong
problem-E002 = A setting is wrong
problem-E100 = A file cannot be read
problem-E101 = A file is empty
problem-E102 = That is not a capture
problem-E103 = A file was cut short
problem-E104 = A file is damaged
problem-E105 = A file is too large
problem-E106 = A file expands too far
problem-E107 = That format is not read
problem-E108 = A file cannot be written
problem-E109 = The request was refused
problem-E200 = A file has a mistake in its JSON
problem-E201 = A value is impossible
problem-E202 = Something is named that does not exist
problem-E203 = That key is in use
problem-E204 = These scans cannot be joined
problem-E300 = Loading has stalled
problem-E301 = Loading was cancelled
problem-E302 = Part of Enfilade keeps failing
problem-E303 = A strict run did not pass
problem-E304 = The download failed
problem-E305 = Your progress cannot be kept
problem-E306 = Enfilade has found a fault in itself
problem-E400 = A log cannot be read
problem-E401 = A file has changed since it was recorded
problem-E402 = A replay did not match its log
problem-E500 = There is no graphics adapter
problem-E501 = The graphics device failed
problem-E502 = A window cannot be opened
problem-E503 = ffmpeg is missing, or has failed
problem-E600 = The server cannot listen there
problem-E601 = The server cannot be reached
problem-E602 = The server has refused
problem-E700 = A script has failed
problem-E701 = A script ran past its limits
problem-W100 = Some damaged splats were left out
problem-W101 = A conversion cannot keep everything
problem-W200 = A key is ignored
problem-W201 = The two sides of a door disagree
problem-W202 = A door changes scale or tilts
problem-W203 = A link’s address is not used
problem-W204 = A scan has changed since it was linked
problem-W300 = The scale was estimated
problem-W301 = There is nowhere to stand
problem-W302 = There is nothing under the start
problem-W303 = An arrival point is inside a wall
problem-W304 = Something cannot be walked to
problem-W305 = It is not clear which way is up
problem-W306 = The scale is uncertain
problem-W307 = What is placed in this capture may have moved
problem-W400 = Part of what should be shown is left out

## The fourth dimension

ana = ana
kata = kata
key-ana = Q E
key-ana-too = X Z
key-pad-shoulders = RB LB
key-pad-right = D-right
key-pad-left = D-left
hint-ana = ana, kata
hint-turn-w = turn through W
hint-slice = move the slice
help-hyper = Along W
help-ana = Step ana, and kata
help-ana-too = The same, near objects
help-turn-w = Turn in ZW and XW
help-pad-turn-w = Hold, to turn through W
help-slice = Move the slice
help-straighten = Straighten the slice

## Routes, the map and the ruler

panel-map = Map
panel-ruler = Ruler
cutaway = Cutaway
map-drawing = Drawing the map…
no-way-there = There is no way there on foot
decimal-mark = .
key-right-click = Right-click
hint-walk = walk there
hint-measure = measure from here to there
hint-close = close
help-walk-there = Walk there
help-map = Map: small, large or none
help-ruler = Ruler
help-cutaway = Cut the ceiling away, in orbit

## The editor

panel-edit = Edit
panel-edit-unsaved = Edit (not saved)
drop-to-add = Drop it here to add it
key-delete = Del
help-edit = The editor
help-rise = Rise and sink
help-nearer = Go nearer
help-layers = Another layer
help-try = Try it on foot, or come back
help-tools = Take up a tool
help-put-down = Put it down
help-snap = Drag by 10 cm and 15°
edit-tools = Tools
edit-layers = Layers
edit-items = In this layer
edit-undo = Undo
edit-redo = Redo
edit-save = Save
edit-is-saved = Saved
edit-try = Walk
edit-delete = Delete
edit-duplicate = Duplicate
edit-add-corner = Add a corner
edit-play = Play
edit-join = Join
edit-join-hint = Find where that scan overlaps this one, and put a door there
edit-add = Add
edit-add-object = Add as an object
edit-add-view = Add this view
edit-finish = Done
edit-more = More…
edit-path = The path of a file
edit-chosen-for-you = This one was chosen for you. Move it to make it your own.
edit-working = Working…
edit-busy = Wait for the last change to finish
edit-refused = That change was not made
edit-warning = That change needs another look
edit-other-layer = Choose the other layer first, on the left
edit-nothing-there = This layer has nothing there
edit-layer-added = Added the layer { $it }. Join it to this one, on the left.
edit-joined = Joined, with a confidence of { $it }
edit-joined-loosely = Joined, but the scans do not confirm it. Choose the door and look at its seam, or undo.
edit-joined-and-matched = Joined, after scaling and tilting one space to match the other: { $it }
edit-joined-as-given = Joined as it was placed, with no refining
edit-scaled = Scaled by { $it }
edit-saved = Saved { $it }
edit-kept = What was on the disk is kept as { $it }
edit-nothing-to-save = There is nothing to save
edit-not-saved = Nothing was saved
edit-reloaded = { $it } has changed on disk, and has been read again
edit-broken = A file is broken, so its last good version stays
edit-recovered = Work that was not saved has been brought back. Undo takes it away.
edit-not-recovered = Work that was not saved no longer fits these files
item-layer = Layer
item-space = Space
item-spawn = Spawn
item-connector = Connector
item-entry = Corridor entry
item-exit = Corridor exit
item-waypoint = Waypoint
item-boundary = Boundary corner
item-collider = Collider
item-crop = Crop
item-erase = Eraser
item-object = Object
item-keyframe = View
candidate-title = Is this how { $place } fits?
candidate-hint = This is the best fit, but the scans do not confirm it. Drag to look: nothing that they share should be doubled.
candidate-accept = Accept and join
candidate-reject = Reject
seam = The seam
seam-door = Door
seam-both = Overlaid
seam-near = This side
seam-far = That side
seam-shift = Shift
seam-turn = Turn
seam-grow = Grow
seam-refine = Refine
seam-apply = Apply as it is
tool-select-first = Click something to choose it. Drag to look, W A S D to fly.
tool-select-then = The dot carries it, arrows slide it, the ring turns it, squares size it.
tool-corridor = Corridor
tool-corridor-first = Click the floor where the corridor begins.
tool-corridor-then = Choose a layer on the left, and click where it ends.
tool-portal = Portal
tool-portal-first = Click the floor where the portal stands.
tool-portal-then = Choose a layer on the left, and click where it comes out.
tool-door = Door to door
tool-door-first = Face a door, and click the middle of its sill.
tool-door-then = Choose the next room on the left. Face the same door from there, and click its sill.
tool-points = Three points
tool-points-first = Click three points, well apart, that another scan has too ({ $count } of 6).
tool-points-then = Choose that scan on the left, and click the same points in order ({ $count } of 6).
tool-waypoint = Waypoint
tool-waypoint-first = Click the floor where the waypoint goes.
tool-boundary = Boundary
tool-boundary-first = Click each corner of the boundary, then press Enter.
tool-collider = Collider
tool-collider-first = Click where the box stands.
tool-erase = Erase
tool-erase-first = Click a ghost. What is in the box goes, and can be walked through.
tool-scale = Set scale
tool-scale-first = Click two points whose distance you know.
tool-scale-then = How far apart are they really?
tool-path = Camera path
tool-path-first = Fly to each view in turn, and press Enter ({ $count } so far).
tool-crop = Crop
tool-sign = Sign
tool-sign-first = Click where the text goes.
tool-file = Add a file
tool-file-first = Drop a file, or name one:
