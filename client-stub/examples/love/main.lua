-- Plays a derby in the JSON dialect, and draws each hit from the side. Space swings.
-- Usage: love FOLDER [--headless] [HOST:PORT [CODE]]
local enet = require("enet")
local json = require("dkjson")

local host, peer, code, me
local turn, opens_at -- Set while this player is up.
local path, hit_at
local status = "Connecting"

local function say(text)
  status = text
  print(text)
end

local function send(message)
  peer:send(json.encode(message))
end

local function may_swing()
  return turn and love.timer.getTime() >= opens_at
end

local function swing()
  if not may_swing() then return end
  send({type = "swing", turn = turn, zone = "perfect", aim = love.math.random() * 2 - 1})
  turn = nil
end

-- A piece is {steps, control x y z, end x y z}: a quadratic curve, at 60 steps a second.
local function ball_at(seconds)
  local step, y, z = seconds * 60, path.start[2], path.start[3]
  for _, piece in ipairs(path.pieces) do
    if step < piece[1] then
      local t = step / piece[1]
      local from, control, to = (1 - t) ^ 2, 2 * t * (1 - t), t ^ 2
      return from * y + control * piece[3] + to * piece[6],
        from * z + control * piece[4] + to * piece[7]
    end
    step, y, z = step - piece[1], piece[6], piece[7]
  end
  return y, z
end

local function receive(message)
  if message.type == "error" then
    say(message.code .. ": " .. message.message)
    love.event.quit(1)
  elseif message.type == "joined" then
    me = message.player
    say("Watch at " .. message.watch_url)
    if not code then send({type = "start"}) end
  elseif message.type == "result" then
    path, hit_at = message.path, love.timer.getTime()
    local height = path and ball_at(1) or 0
    say(("Turn %d: %s, %.1f m high after a second"):format(message.turn, message.outcome, height))
  elseif message.type == "ended" then
    say("Final score: " .. message.team_score)
    if not love.graphics then love.event.quit() end
  end
  if message.next then
    turn = message.next.player == me and message.next.turn or nil
    opens_at = love.timer.getTime() + message.next.opens_in_ms / 1000
  end
end

function love.load(words)
  if words[1] == "--headless" then table.remove(words, 1) end
  io.stdout:setvbuf("line")
  host, code = enet.host_create(), words[2]
  peer = host:connect(words[1] or "127.0.0.1:7420")
end

function love.update()
  for event in function() return host:service() end do
    if event.type == "connect" and code then
      send({type = "join", protocol = 1, name = "LÖVE", code = code})
    elseif event.type == "connect" then
      send({type = "create", protocol = 1, name = "LÖVE", rules = {outs = 3, turns_max = 5}})
    elseif event.type == "receive" then
      receive(json.decode(event.data))
    else
      say("No connection. Is dingerd running?")
      love.event.quit(1)
    end
  end
  if not love.graphics then swing() end
end

function love.keypressed(key)
  if key == "space" then swing() end
end

function love.draw()
  love.graphics.print(status .. (may_swing() and "\nPress Space to swing" or ""), 20, 20)
  love.graphics.line(0, 550, 800, 550)
  if path then
    local y, z = ball_at(love.timer.getTime() - hit_at)
    love.graphics.circle("fill", 30 + 5 * z, 550 - 5 * y, 4)
  end
end
